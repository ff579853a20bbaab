// Saves what the API answered as a file. A plain link would not carry the X-Tenant header, nor show an error.

const KEPT_MILLIS = 60_000;

export function download(name: string, file: Blob): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLIS);
}
