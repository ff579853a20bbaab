// Every field of a link: the everyday ones in the open, and the rest folded away.

import {
  CalendarClock,
  ChevronDown,
  Image,
  Lock,
  type LucideIcon,
  Megaphone,
  Signpost,
  SlidersHorizontal,
  Split,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Link } from "../api/client";
import { useDomainChoices } from "../api/lookups";
import { TagsField } from "../links/tags";
import { ChipsField } from "../ui/chips";
import { NumberField, SelectField, Switch, TextField, TimeField, UrlField } from "../ui/form";
import { counted, day, ZONE } from "../ui/format";
import { CardFields } from "./card";
import { BLANK, changesOf, type Editing, FIELD_NAMES } from "./draft";
import { Rules } from "./rules";
import { UtmBuilder, utmValues } from "./utm";
import { Variants } from "./variants";

const REDIRECTS: Record<Link["redirect_status"], string> = {
  301: "301 Permanent",
  302: "302 Temporary",
  307: "307 Temporary, same method",
  308: "308 Permanent, same method",
};

/** `link` is absent for a link that is yet to be made. */
export function Fields({ link, ...editing }: Editing & { link?: Link }): ComponentChildren {
  const { draft, set } = editing;
  const { aliases, redirect_status, forward_query, forward_path, track } = draft;
  const advanced = Object.keys(
    changesOf(BLANK, { ...BLANK, aliases, redirect_status, forward_query, forward_path, track }),
  );
  const isLocked = draft.password === undefined ? link?.has_password : draft.password !== null;
  const slugHint = !link
    ? "Leave it empty for a random one."
    : draft.slug === link.slug
      ? undefined
      : `/${link.slug} will keep working, as an alias.`;
  return (
    <>
      <div class="card body stack">
        <UrlField
          name="url"
          label="Destination URL"
          required
          value={draft.url}
          onChange={(url) => set({ url })}
          hint={draft.variants.length > 0 ? "The split below takes its place." : undefined}
        />
        <div class="pair">
          <SelectField
            name="domain"
            label="Domain"
            disabled={Boolean(link)}
            choices={useDomainChoices()}
            value={draft.domain ?? ""}
            onChange={(domain) => set({ domain: domain || null })}
          />
          <TextField
            name="slug"
            label="Slug"
            placeholder="spring-sale"
            hint={slugHint}
            value={draft.slug}
            onChange={(slug) => set({ slug })}
          />
        </div>
        <TextField
          name="title"
          label="Title"
          placeholder="Only your team sees it"
          value={draft.title ?? ""}
          onChange={(title) => set({ title: title || null })}
        />
        <TagsField name="tags" label="Tags" value={draft.tags} onChange={(tags) => set({ tags })} />
      </div>
      <div class="card folds">
        <Fold icon={Megaphone} title="UTM parameters" about="Name the campaign" now={utmValues(draft)}>
          <UtmBuilder {...editing} />
        </Fold>
        <Fold
          icon={Signpost}
          title="Targeting rules"
          about="By country, device, language and more"
          now={[draft.rules.length > 0 && counted(draft.rules.length, "rule")]}
        >
          <Rules {...editing} />
        </Fold>
        <Fold
          icon={Split}
          title="A/B split"
          about="Share visitors between pages"
          now={[draft.variants.length > 0 && counted(draft.variants.length, "variant")]}
        >
          <Variants {...editing} saved={link} />
        </Fold>
        <Fold
          icon={CalendarClock}
          title="Schedule and limit"
          about="Start, expire or cap it"
          now={[
            draft.starts_at && `From ${day(draft.starts_at)}`,
            draft.expires_at && `Until ${day(draft.expires_at)}`,
            draft.max_clicks !== null && counted(draft.max_clicks, "click"),
          ]}
        >
          <Schedule {...editing} />
        </Fold>
        <Fold icon={Lock} title="Password" about="Ask for one first" now={[isLocked && "On"]}>
          <Password {...editing} hasOne={link?.has_password ?? false} />
        </Fold>
        <Fold icon={Image} title="Social preview" about="How it looks when shared" now={[draft.card && "Custom"]}>
          <CardFields {...editing} />
        </Fold>
        <Fold
          icon={SlidersHorizontal}
          title="Advanced"
          about="Aliases, forwarding, redirect type"
          now={advanced.map((field) => FIELD_NAMES[field])}
        >
          <Advanced {...editing} />
        </Fold>
      </div>
    </>
  );
}

/** Closed, it says what is set in it, or else what it is for. */
function Fold({
  icon: Icon,
  title,
  about,
  now,
  children,
}: {
  icon: LucideIcon;
  title: string;
  about: string;
  now: (string | false | null | undefined)[];
  children: ComponentChildren;
}): ComponentChildren {
  const state = now.filter(Boolean).join(" · ");
  return (
    <details>
      <summary>
        <Icon />
        <strong>{title}</strong>
        <span class={state ? "set clip" : "soft clip wide-only"}>{state || about}</span>
        <ChevronDown />
      </summary>
      <div class="stack">{children}</div>
    </details>
  );
}

function Schedule({ draft, set }: Editing): ComponentChildren {
  return (
    <>
      <div class="columns">
        <TimeField
          name="starts_at"
          label="Starts"
          hint={`Times are in ${ZONE}.`}
          value={draft.starts_at}
          onChange={(time) => set({ starts_at: time ?? null })}
        />
        <TimeField
          name="expires_at"
          label="Expires"
          value={draft.expires_at}
          onChange={(time) => set({ expires_at: time ?? null })}
        />
      </div>
      <NumberField
        name="max_clicks"
        label="Click limit"
        placeholder="No limit"
        hint="1 makes a one-time link."
        value={draft.max_clicks}
        onChange={(max_clicks) => set({ max_clicks })}
      />
      <UrlField
        name="fallback_url"
        label="Fallback URL"
        hint="Where visitors go once the link has expired or is used up."
        value={draft.fallback_url ?? ""}
        onChange={(url) => set({ fallback_url: url || null })}
      />
    </>
  );
}

function Password({ draft, set, hasOne }: Editing & { hasOne: boolean }): ComponentChildren {
  return (
    <>
      {hasOne && (
        <Switch
          name="has_password"
          label="Ask for a password"
          value={draft.password !== null}
          onChange={(on) => set({ password: on ? undefined : null })}
        />
      )}
      {draft.password !== null && (
        <TextField
          name="password"
          label={hasOne ? "New password" : "Link password"}
          hint={hasOne ? "Leave it empty to keep the present one." : "Note it down: it cannot be shown again."}
          value={draft.password ?? ""}
          onChange={(password) => set({ password: password || undefined })}
        />
      )}
    </>
  );
}

function Advanced({ draft, set }: Editing): ComponentChildren {
  return (
    <>
      <ChipsField
        name="aliases"
        label="Aliases"
        hint="More slugs for the same link. One that you remove stops working."
        value={draft.aliases}
        onChange={(aliases) => set({ aliases })}
      />
      <SelectField
        name="redirect_status"
        label="Redirect type"
        hint="Browsers remember a permanent redirect for a while, so repeat visits go uncounted."
        choices={Object.entries(REDIRECTS)}
        value={String(draft.redirect_status)}
        onChange={(status) => set({ redirect_status: Number(status) as Link["redirect_status"] })}
      />
      <Switch
        name="forward_query"
        label="Forward the query"
        hint="/slug?ref=mail adds ref=mail to the destination."
        value={draft.forward_query}
        onChange={(forward_query) => set({ forward_query })}
      />
      <Switch
        name="forward_path"
        label="Forward the path"
        hint="/slug/more adds /more to the destination."
        value={draft.forward_path}
        onChange={(forward_path) => set({ forward_path })}
      />
      <Switch name="track" label="Count clicks" value={draft.track} onChange={(track) => set({ track })} />
    </>
  );
}
