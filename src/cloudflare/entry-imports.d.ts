// What entry.mjs takes from worker-build's output, which scripts/build.mjs joins it to.

declare module "worker-build-output" {
  export default class Entrypoint {
    constructor(ctx: ExecutionContext, env: unknown);
    fetch(request: Request): Response | Promise<Response>;
    scheduled(controller: ScheduledController): Promise<void>;
  }
}

declare const __worker_init_state: { criticalError: boolean };
