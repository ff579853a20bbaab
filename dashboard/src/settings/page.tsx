// The settings screen, with the tabs that the key's scopes open.

import type { ComponentChildren } from "preact";
import { useMay } from "../api/session";
import type { Route } from "../route";
import { PageHead, TabbedScreens } from "../ui/layout";
import { Domains } from "./domains";
import { Keys } from "./keys";
import { Tags } from "./tags";
import { Workspace } from "./workspace";

export function SettingsPage({ path }: Route): ComponentChildren {
  const [isAdmin, mayRead] = [useMay("admin"), useMay("links:read")];
  return (
    <>
      <PageHead title="Settings" />
      <TabbedScreens
        label="Settings"
        base="settings"
        current={path[1]}
        screens={[
          { path: "", label: "General", screen: <Workspace /> },
          isAdmin && { path: "keys", label: "API keys", screen: <Keys /> },
          mayRead && { path: "domains", label: "Domains", screen: <Domains /> },
          mayRead && { path: "tags", label: "Tags", screen: <Tags /> },
        ]}
      />
    </>
  );
}
