//! Writes the OpenAPI document from the routes. The Worker serves the copy in `docs/`, which a test
//! keeps equal to it.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::frame::operation::{Operation, Schemas};
use super::frame::output::ProblemDocument;
use super::frame::{Access, Route};
use super::routes;
use crate::model::ids::TenantId;
use crate::model::text::name_of;

fn describe_access(operation: &mut Operation<'_>, route: &Route) {
    let needs = match route.access {
        Access::Public => "public".to_owned(),
        Access::AnyKey => "any".to_owned(),
        Access::Scope(scope) => name_of(&scope),
        Access::Operator => "operator".to_owned(),
    };
    let note = match route.access {
        Access::Public => "Needs no key.".to_owned(),
        Access::AnyKey => "Any key will do.".to_owned(),
        Access::Scope(_) => format!("Needs the scope `{needs}`."),
        Access::Operator => "Needs `ADMIN_TOKEN`.".to_owned(),
    };
    operation.entry["description"] =
        format!("{} {note}", operation.entry["description"].as_str().unwrap()).trim().into();
    operation.entry["x-access"] = needs.into();
    operation.failures(&[404, 503]);
    if route.access == Access::Public {
        operation.entry["security"] = json!([]);
        return;
    }
    let tenant = json!({ "$ref": "#/components/parameters/Tenant" });
    operation.entry["parameters"].as_array_mut().unwrap().push(tenant);
    operation.failures(&[401, 403, 422, 429]);
    if !route.method.only_reads() {
        operation.failures(&[409]);
    }
}

/// Leads from the answer to a create to the operations on what it made.
fn link_creates(paths: &mut Value) {
    let all = paths.as_object().unwrap().clone();
    for (path, operations) in &all {
        let Some((collection, rest)) = path.split_once("/{") else { continue };
        let name = rest.split('}').next().unwrap();
        let answers = paths[collection].pointer_mut("/post/responses");
        let mut answers = answers.into_iter().flat_map(|answers| answers.as_object_mut().unwrap());
        let Some((_, made)) = answers.find(|(status, _)| status.starts_with('2')) else { continue };
        for operation in operations.as_object().unwrap().values() {
            let id = operation["operationId"].as_str().unwrap();
            let parameters = json!({ name: format!("$response.body#/{name}") });
            made["links"][id] = json!({ "operationId": id, "parameters": parameters });
        }
    }
}

/// Drops what says nothing to a client: Rust's widths as formats, and empty descriptions and
/// defaults. A generated client would send those defaults.
fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            if fields.get("format").is_some_and(|format| format == "uint32") {
                fields.entry("maximum").or_insert(u32::MAX.into());
            }
            let is_width =
                |value: &Value| value.as_str().is_some_and(|format| format.starts_with("uint"));
            fields.retain(|key, value| match key.as_str() {
                "format" => !is_width(value),
                "description" | "default" => !(value.is_null() || value == ""),
                _ => true,
            });
            // `true` is a schema too, but some generators refuse a document that has it.
            let properties = fields.get_mut("properties").and_then(Value::as_object_mut);
            let properties = properties.into_iter().flat_map(Map::values_mut);
            properties.filter(|schema| **schema == true).for_each(|schema| *schema = json!({}));
            if let Some(items) = fields.get_mut("items").filter(|items| **items == true) {
                *items = json!({});
            }
            // Of an enum that includes null, a generator makes a type for each reading.
            if let Some(Value::Array(values)) = fields.get_mut("enum")
                && values.pop_if(|value| value.is_null()).is_some()
            {
                let values = fields.remove("enum");
                let kind = fields.remove("type").unwrap()[0].take();
                let either = json!([{ "type": kind, "enum": values }, { "type": "null" }]);
                fields.insert("anyOf".into(), either);
            }
            fields.values_mut().for_each(tidy);
        }
        _ => {}
    }
}

fn document<'a>(routes: impl Iterator<Item = &'a Route>) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = Schemas {
        requests: settings.clone().for_deserialize().into(),
        answers: settings.for_serialize().into(),
    };
    let mut paths = json!({});
    for route in routes {
        let tag = route.path.split(['/', '.']).nth(2).unwrap();
        let entry = json!({ "tags": [tag], "parameters": [], "responses": {} });
        let mut operation = Operation { schemas: &mut schemas, path: route.path, entry };
        (route.describe)(&mut operation);
        describe_access(&mut operation, route);
        paths[route.path][route.method.name().to_lowercase()] = operation.entry;
    }
    link_creates(&mut paths);
    let tenant = json!({
        "name": "X-Tenant", "in": "header", "schema": TenantId::json_schema(&mut schemas.requests),
        "description": "The tenant that the operator acts as, if not `default`.",
    });
    let problem = schemas.answers.subschema_for::<ProblemDocument>();
    // A type that goes both ways is shown as a request, which is true of the answer too.
    let mut components: Map<_, _> = schemas.answers.take_definitions(true);
    components.extend(schemas.requests.take_definitions(true));
    let mut document = json!({
        "openapi": "3.1.0",
        "info": { "title": "LinkForge", "version": env!("CARGO_PKG_VERSION"), "license": { "name": "MIT", "identifier": "MIT" } },
        "servers": [{ "url": "/" }],
        "security": [{ "bearer": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "bearer": { "type": "http", "scheme": "bearer", "description": "An API key, or the operator's ADMIN_TOKEN." } },
            "parameters": { "Tenant": tenant },
            "responses": { "Problem": { "description": "Refused or failed", "content": { "application/problem+json": { "schema": problem } } } },
            "schemas": components,
        },
    });
    tidy(&mut document);
    document
}

/// Calls `check` on every object in the document.
fn walk(value: &Value, check: &impl Fn(&Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| walk(item, check)),
        Value::Object(fields) => {
            check(fields);
            fields.values().for_each(|field| walk(field, check));
        }
        _ => {}
    }
}

#[test]
fn the_document_has_nothing_that_client_generators_trip_on() {
    let document = document(routes());
    walk(&document, &|schema| {
        let items = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten();
        let properties = schema.get("properties").and_then(Value::as_object);
        let mut parts = properties.into_iter().flat_map(Map::values).chain(schema.get("items"));
        assert!(parts.all(Value::is_object), "a schema that is a boolean: {schema:?}");
        assert!(!items("enum").any(Value::is_null), "null in an enum: {schema:?}");
        let mut choices = items("anyOf").chain(items("oneOf"));
        assert!(choices.all(|it| it["type"] != "object"), "a choice with no name: {schema:?}");
    });
    let made = &document["paths"]["/v1/domains"]["post"]["responses"]["201"];
    assert_eq!(
        made["links"]["get_domain"]["parameters"],
        json!({ "host": "$response.body#/host" })
    );
}

#[test]
fn the_served_document_is_the_one_that_the_routes_make() {
    let made = serde_json::to_string_pretty(&document(routes())).unwrap() + "\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/openapi.json");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &made).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == made;
    assert!(
        is_current,
        "docs/openapi.json is out of date: run `UPDATE_OPENAPI=1 cargo test --lib openapi`"
    );
}
