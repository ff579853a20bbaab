// Starts and stops workerd for the Rust tests. It prints its address, and takes every instance
// with it when its input closes, which happens however the test process ends.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { KILL_REQUEST } from "./kill.mjs";
import { post, product, scratchFolder, startWorkerd } from "./runtime.mjs";

const MARKER = "end of log ";
const LOG_LINES_SHOWN = 4;
const instances = new Map();

const calls = {
  // A known id starts again on the storage that it had.
  async start({ id, options: { vars, rate_limits: rateLimits, unmigrated, on_disk: onDisk } }) {
    if (!instances.has(id)) instances.set(id, { folder: scratchFolder(onDisk ? { onDisk } : {}), logs: [] });
    const instance = instances.get(id);
    const onLog = ({ message }) => {
      instance.logs.push(message);
      if (message.startsWith(KILL_REQUEST)) setTimeout(() => calls.kill({ id }), Number(message.slice(KILL_REQUEST.length)));
      if (/panicked at|Uncaught/.test(message)) console.error(`workerd: ${message.split("\n", LOG_LINES_SHOWN).join("\n")}`);
    };
    instance.worker = product({ probed: true, vars, rateLimits });
    instance.workerd = await startWorkerd([instance.worker], { folder: instance.folder, migrate: !unmigrated, onLog });
    return instance.workerd.origins;
  },

  // Miniflare ends workerd with SIGKILL, so nothing is flushed.
  async kill({ id }) {
    const instance = instances.get(id);
    await instance.workerd?.miniflare.dispose();
    instance.workerd = undefined;
  },

  is_running: ({ id }) => instances.get(id).workerd !== undefined,

  async evict({ id, name }) {
    const { worker, workerd } = instances.get(id);
    await workerd.miniflare.unsafeEvictDurableObject(worker.name, worker.durableObjects.CLICKS.className, { name });
  },

  // Lines arrive through a pipe. Once a marker has come through, so has all that was before it.
  async logs({ id }) {
    const { logs, workerd } = instances.get(id);
    if (workerd) {
      const line = MARKER + randomUUID();
      await post(`${workerd.origins.linkforge}/__probe/log`, { line });
      while (!logs.includes(line)) await sleep(2);
    }
    return logs.filter((line) => !line.startsWith(MARKER));
  },
};

const server = createServer(async (request, response) => {
  try {
    response.end(JSON.stringify((await calls[request.url.slice(1)](await json(request))) ?? null));
  } catch (error) {
    response.writeHead(500).end(error.stack);
  }
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.on("close", () => process.exit()).resume();
