// Modal dialogs. The browser's own element traps the focus, and gives it back on closing.

import { useMutation } from "@tanstack/preact-query";
import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Form } from "./form";

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: DialogProps): ComponentChildren {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input")?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <header>
        <h2 id={id}>{title}</h2>
        <button type="button" class="icon-button" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  );
}

/** A dialog that makes one write, and closes if that succeeds. */
export function FormDialog({
  title,
  verb,
  danger,
  run,
  onClose,
  children,
}: DialogProps & { verb: string; danger?: boolean; run: () => Promise<unknown> }): ComponentChildren {
  const write = useMutation({ mutationFn: run, onSuccess: onClose });
  return (
    <Dialog title={title} onClose={onClose}>
      <Form error={write.error} busy={write.isPending} onSubmit={write.mutate}>
        {children}
        <footer class="row end">
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <button class={danger ? "button danger" : "button primary"}>{verb}</button>
        </footer>
      </Form>
    </Dialog>
  );
}
