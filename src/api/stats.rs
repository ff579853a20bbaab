//! `/v1/stats`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::click_filters::Filtered;
use super::clicks::{STATS, short_urls, store};
use super::frame::{Call, Json, Route, route};
use crate::clicks::query::{Interval, Stats, StatsQuery};
use crate::limits::clicks::{DEFAULT_RANGE_MILLIS, DEFAULT_TOP_VALUES, MAX_TOP_VALUES};
use crate::problem::Problem;

pub const ROUTES: &[Route] = &[route!(Get "/v1/stats", STATS, get_stats, "Get click figures
    Of the whole tenant, a tag or a link. Filters combine, and any value in a top list is one.")];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Shape {
    /// By default, hours for a range of up to 3 days, days for up to 400, and then months.
    interval: Option<Interval>,
    /// The IANA time zone of the series, such as `Europe/Berlin`. By default, UTC.
    #[schemars(pattern("^[A-Za-z0-9_+:/-]+$"), example = &"Europe/Berlin")]
    tz: Option<String>,
    /// The length of each top list, 10 by default.
    #[schemars(range(min = 1, max = MAX_TOP_VALUES))]
    limit: Option<u32>,
}

async fn get_stats(
    call: &Call<'_>,
    Filtered(mut filters, shape): Filtered<Shape>,
) -> Result<Json<Stats>, Problem> {
    let top_values = shape.limit.map_or(DEFAULT_TOP_VALUES, |limit| limit as usize);
    if !(1..=MAX_TOP_VALUES).contains(&top_values) {
        return Err(Problem::invalid("limit", format!("must be from 1 to {MAX_TOP_VALUES}")));
    }
    let to = *filters.to.get_or_insert(call.app.now().plus(1));
    let from = *filters.from.get_or_insert(to.plus(-DEFAULT_RANGE_MILLIS).max(Default::default()));
    let query = StatsQuery {
        selection: filters.selection(call, false).await?,
        interval: shape.interval.unwrap_or(Interval::suiting(from, to)),
        tz: shape.tz.unwrap_or_else(|| "UTC".to_owned()),
        top_values,
    };
    let mut stats = store(call)?.stats(query).await?;

    let ids: Vec<_> = stats.top.link.iter().filter_map(|share| share.value.parse().ok()).collect();
    let urls = short_urls(call, &ids).await?;
    for share in &mut stats.top.link {
        share.short_url = share.value.parse().ok().and_then(|id| urls.get(&id).cloned());
    }
    Ok(Json(stats))
}
