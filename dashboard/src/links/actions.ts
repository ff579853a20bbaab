// Changes to any number of links, each reported in a message that offers to undo it.

import { useMutation } from "@tanstack/preact-query";
import { linksChanged, reread } from "../api/cache";
import { answer, api, type Link, type Schemas } from "../api/client";
import { useSession } from "../api/session";
import { counted, shortName } from "../ui/format";
import { toast } from "../ui/toast";

/** The API restores one link at a time. */
const RESTORES_AT_ONCE = 6;

/** For each link, what it has become or why it has not. */
type Step = (links: Link[]) => Promise<(Link | string)[]>;

export interface Action {
  /** As in "Disabled 3 links". */
  done: string;
  step: Step;
  atOnce?: number;
  applies: (link: Link) => boolean;
  undo?: (before: Map<string, Link>) => Action;
}

/** Each link's version goes with it, so a colleague's newer edit is refused and not overwritten. */
function updating(patch: (link: Link) => Schemas["LinkPatch"]): Step {
  return async (links) => {
    const update = links.map((link) => ({ ...patch(link), id: link.id, version: link.version }));
    const { results } = await answer(api.POST("/v1/links/bulk", { body: { update } }));
    return results.map(({ link, error }) => link ?? error?.detail ?? "");
  };
}

export const isEditable = (link: Link): boolean => link.status !== "deleted" && link.status !== "blocked";

export const ENABLE: Action = {
  done: "Enabled",
  step: updating(() => ({ status: "active" })),
  applies: (link) => link.status === "disabled",
  undo: () => DISABLE,
};

export const DISABLE: Action = {
  done: "Disabled",
  step: updating(() => ({ status: "disabled" })),
  applies: (link) => isEditable(link) && link.status !== "disabled",
  undo: () => ENABLE,
};

export const DELETE: Action = {
  done: "Deleted",
  async step(links) {
    const { results } = await answer(api.POST("/v1/links/bulk", { body: { delete: links.map((link) => link.id) } }));
    return links.map((link, index) => results[index]?.error?.detail ?? { ...link, status: "deleted" });
  },
  applies: (link) => link.status !== "deleted",
  undo: () => RESTORE,
};

export const RESTORE: Action = {
  done: "Restored",
  step: (links) =>
    Promise.all(
      links.map(({ id }) =>
        answer(api.POST("/v1/links/{id}/restore", { params: { path: { id } }, body: {} })).catch(
          (error: Error) => error.message,
        ),
      ),
    ),
  atOnce: RESTORES_AT_ONCE,
  applies: (link) => link.status === "deleted" && !link.takedown,
};

export function retag(add: string[], remove: string[]): Action {
  return {
    done: "Changed the tags of",
    step: updating(({ tags }) => ({ tags: [...new Set([...tags, ...add])].filter((tag) => !remove.includes(tag)) })),
    applies: isEditable,
    undo: (before) => ({
      done: "Put back the tags of",
      step: updating(({ id }) => ({ tags: before.get(id)?.tags })),
      applies: isEditable,
    }),
  };
}

async function perform(action: Action, chosen: Link[], atOnce: number): Promise<{ changed: Link[]; causes: string[] }> {
  const links = chosen.filter(action.applies);
  const outcomes: (Link | string)[] = [];
  for (let start = 0; start < links.length; start += atOnce) {
    const some = links.slice(start, start + atOnce);
    outcomes.push(...(await action.step(some).catch((error: Error) => some.map(() => error.message))));
  }
  return {
    changed: outcomes.filter((outcome) => typeof outcome !== "string"),
    causes: outcomes.filter((outcome) => typeof outcome === "string"),
  };
}

export type Act = (action: Action, links: Link[]) => Promise<unknown>;

export function useAct(): { act: Act; busy: boolean } {
  const { bulk_items: bulkItems } = useSession();
  const { mutateAsync, isPending } = useMutation({
    async mutationFn({ action, links }: { action: Action; links: Link[] }): Promise<void> {
      const { changed, causes } = await perform(action, links, action.atOnce ?? bulkItems);
      linksChanged(changed);
      // A refusal may mean that what is shown is out of date.
      if (causes.length > 0) reread("links", "link");
      const [first] = changed;
      const sentences = [
        first &&
          `${action.done} ${changed.length === 1 ? shortName(first.short_url) : counted(changed.length, "link")}.`,
        causes.length > 0 && `${counted(causes.length, "link")} could not be changed. ${causes[0]}`,
      ];
      const undo = first && action.undo?.(new Map(links.map((link) => [link.id, link])));
      toast(sentences.filter(Boolean).join(" "), {
        failed: causes.length > 0,
        undo: undo && changed.some(undo.applies) ? () => void act(undo, changed) : undefined,
      });
    },
  });
  const act: Act = (action, links) => mutateAsync({ action, links });
  return { act, busy: isPending };
}
