// The analytics of all the tenant's links, which filters narrow to a tag or a link.

import type { ComponentChildren } from "preact";
import type { Route } from "../route";
import { PageHead } from "../ui/layout";
import { Report } from "./report";

export function AnalyticsPage({ params }: Route): ComponentChildren {
  return (
    <>
      <PageHead title="Analytics" />
      <Report params={params} />
    </>
  );
}
