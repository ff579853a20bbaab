// The bar that acts on the selected links.

import { Tags, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Link } from "../api/client";
import { ChipsField } from "../ui/chips";
import { FormDialog } from "../ui/dialog";
import { count, counted } from "../ui/format";
import { useShortcut } from "../ui/shortcuts";
import { type Act, type Action, isEditable, retag } from "./actions";
import { STATUS_ACTIONS } from "./menu";
import { TagsField } from "./tags";

export function BulkBar({
  links,
  act,
  busy,
  onDone,
}: {
  links: Link[];
  act: Act;
  busy: boolean;
  onDone: () => void;
}): ComponentChildren {
  const [tagging, setTagging] = useState(false);
  const run = (action: Action): Promise<void> => act(action, links).then(onDone);
  useShortcut("Escape", onDone);
  return (
    <div class="bulk" role="group" aria-label="Selected links" aria-busy={busy}>
      <strong>{count(links.length)} selected</strong>
      {links.some(isEditable) && (
        <button class="button small" disabled={busy} onClick={() => setTagging(true)}>
          <Tags />
          Tag
        </button>
      )}
      {STATUS_ACTIONS.map(
        ([action, label, Icon]) =>
          links.some(action.applies) && (
            <button key={label} class="button small" disabled={busy} onClick={() => run(action)}>
              <Icon />
              {label}
            </button>
          ),
      )}
      <button class="icon-button" aria-label="Clear the selection" onClick={onDone}>
        <X />
      </button>
      {tagging && <TagDialog links={links.filter(isEditable)} run={run} onClose={() => setTagging(false)} />}
    </div>
  );
}

function TagDialog({
  links,
  run,
  onClose,
}: {
  links: Link[];
  run: (action: Action) => Promise<void>;
  onClose: () => void;
}): ComponentChildren {
  const [add, setAdd] = useState<string[]>([]);
  const [remove, setRemove] = useState<string[]>([]);
  const present = Object.fromEntries(links.flatMap((link) => link.tags.map((tag) => [tag, tag])));
  return (
    <FormDialog
      title={`Tag ${counted(links.length, "link")}`}
      verb="Apply"
      run={() => run(retag(add, remove))}
      onClose={onClose}
    >
      <TagsField name="add" label="Tags to add" value={add} onChange={setAdd} />
      {Object.keys(present).length > 0 && (
        <ChipsField name="remove" label="Tags to remove" names={present} value={remove} onChange={setRemove} />
      )}
    </FormDialog>
  );
}
