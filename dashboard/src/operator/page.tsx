// The screen that only the operator's token opens.

import type { ComponentChildren } from "preact";
import type { Route } from "../route";
import { PageHead, TabbedScreens } from "../ui/layout";
import { Health } from "./health";
import { Takedown } from "./takedown";
import { Tenants } from "./tenants";

export function OperatorPage({ path }: Route): ComponentChildren {
  return (
    <>
      <PageHead title="Operator" />
      <TabbedScreens
        label="Operator"
        base="operator"
        current={path[1]}
        screens={[
          { path: "", label: "Tenants", screen: <Tenants /> },
          { path: "takedown", label: "Takedown", screen: <Takedown /> },
          { path: "health", label: "Health", screen: <Health /> },
        ]}
      />
    </>
  );
}
