// The navigation, and the screen that the address names, as far as the key's scopes allow.

import { useMutation } from "@tanstack/preact-query";
import {
  ArrowDownUp,
  ChartNoAxesColumn,
  ChevronsUpDown,
  Compass,
  Link2,
  LogOut,
  type LucideIcon,
  Settings,
  ShieldCheck,
  Users,
} from "lucide-preact";
import type { ComponentChildren, ComponentType } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { AnalyticsPage } from "../analytics/page";
import type { Schemas } from "../api/client";
import { signOut, useSession } from "../api/session";
import { LinkPage } from "../editor/page";
import { LinksPage } from "../links/page";
import { OperatorPage } from "../operator/page";
import { href, type Route, useRoute } from "../route";
import { SettingsPage } from "../settings/page";
import { TransferPage } from "../transfer/page";
import { Menu } from "../ui/menu";
import { Quota } from "../ui/quota";
import { Empty, Failed, Notice } from "../ui/states";
import { toastError } from "../ui/toast";

interface Section {
  path: string;
  label: string;
  icon: LucideIcon;
  screen: ComponentType<Route>;
  /** Any one of these opens it. */
  needs?: (Schemas["Scope"] | "operator")[];
}

const Links = (route: Route): ComponentChildren =>
  route.path[1] ? <LinkPage key={route.path[1]} {...route} /> : <LinksPage {...route} />;

const SECTIONS: Section[] = [
  { path: "links", label: "Links", icon: Link2, screen: Links, needs: ["links:read", "links:create"] },
  { path: "analytics", label: "Analytics", icon: ChartNoAxesColumn, screen: AnalyticsPage, needs: ["stats:read"] },
  {
    path: "transfer",
    label: "Import & export",
    icon: ArrowDownUp,
    screen: TransferPage,
    needs: ["links:read", "links:write"],
  },
  { path: "settings", label: "Settings", icon: Settings, screen: SettingsPage },
  { path: "operator", label: "Operator", icon: ShieldCheck, screen: OperatorPage, needs: ["operator"] },
];

export function Shell(): ComponentChildren {
  const session = useSession();
  const route = useRoute();
  const sections = SECTIONS.filter(
    ({ needs }) =>
      needs?.some((need) => (need === "operator" ? session.operator : session.scopes.includes(need))) ?? true,
  );
  const section = route.path[0] ? sections.find(({ path }) => path === route.path[0]) : sections[0];

  useEffect(() => {
    if (section && !route.path[0]) location.replace(href(section.path, route.params));
  }, [route]);

  // Following a link removes it, and the keyboard would start again from the top of the page.
  const main = useRef<HTMLElement>(null);
  const focusMain = (): void => main.current?.focus({ preventScroll: true });
  useEffect(() => {
    if (document.activeElement === document.body) focusMain();
  }, [route.path.join("/")]);

  return (
    <div class="shell">
      <button class="button skip" onClick={focusMain}>
        Skip to content
      </button>
      <header class="sidebar">
        <a class="brand" href={href("")}>
          <img src="/app/icon.svg" alt="" width="26" height="26" />
          LinkForge
        </a>
        <nav aria-label="Main">
          {sections.map(({ path, label, icon: Icon }) => (
            <a key={path} href={href(path)} aria-current={path === section?.path ? "page" : undefined}>
              <Icon />
              {label}
            </a>
          ))}
        </nav>
        {session.tenant.link_quota !== null && <Quota tenant={session.tenant} />}
        <Account />
      </header>
      <main ref={main} tabIndex={-1} class="stack">
        {session.tenant.status === "suspended" && (
          <Notice tone="warn">
            This tenant is suspended.{" "}
            {session.tenant.propagating
              ? "Its links are being stopped, newest first. Some still redirect."
              : "Each of its links stops redirecting once KV has been written for it."}
          </Notice>
        )}
        <Screen key={section?.path} section={section} route={route} />
      </main>
    </div>
  );
}

function Screen({ section, route }: { section: Section | undefined; route: Route }): ComponentChildren {
  const [error, retry] = useErrorBoundary(reportError) as [Error | undefined, () => void];
  if (error) return <Failed error={error} retry={retry} />;
  if (section) return <section.screen {...route} />;
  return (
    <Empty
      icon={Compass}
      title="There is nothing here"
      text="The address is mistyped, or your key does not open this screen."
    >
      <a class="button" href={href("")}>
        Go to the start
      </a>
    </Empty>
  );
}

function Account(): ComponentChildren {
  const { tenant, key, operator } = useSession();
  const leave = useMutation({ mutationFn: () => signOut(false), onError: toastError });
  const who = key?.name ?? "Operator";
  const face = (
    <>
      <span class="avatar" data-initial={[...tenant.name][0]} />
      <span class="lines">
        <strong class="clip">{tenant.name}</strong> <span class="soft clip">{who}</span>
      </span>
      <ChevronsUpDown />
    </>
  );
  return (
    <Menu class="account" label={`Account: ${tenant.name} ${who}`} face={face}>
      {operator && (
        <a href={href("operator")}>
          <Users />
          Switch tenant
        </a>
      )}
      <button onClick={() => leave.mutate()}>
        <LogOut />
        Sign out
      </button>
    </Menu>
  );
}
