//! Writes the OpenAPI document from the routes. The Worker serves the copy in `docs/`, which a test
//! keeps equal to it.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::output::ProblemDocument;
use super::{Access, Call, Input, Output, Route};
use crate::model::ids::TenantId;
use crate::model::text::name_of;
use crate::problem::Problem;

/// A type may need fewer fields than it gives, so the two directions have a generator each.
struct Schemas {
    requests: SchemaGenerator,
    answers: SchemaGenerator,
}

pub struct Operation<'a> {
    schemas: &'a mut Schemas,
    path: &'static str,
    entry: Value,
}

impl Operation<'_> {
    pub fn of_handler<I: Input, O: Output>(
        &mut self,
        id: &str,
        text: &str,
        _: impl AsyncFn(&Call<'_>, I) -> Result<O, Problem>,
    ) {
        let (summary, description) = text.split_once('\n').unwrap_or((text, ""));
        self.entry["operationId"] = id.into();
        self.entry["summary"] = summary.into();
        self.entry["description"] =
            description.split_whitespace().collect::<Vec<_>>().join(" ").into();
        I::describe(self);
        O::describe(self);
    }

    fn parameter(&mut self, place: &str, name: &str, required: bool, mut schema: Value) {
        let fields = schema.as_object_mut().unwrap();
        let description = fields.remove("description").unwrap_or("".into());
        // A parameter is absent where JSON would have null.
        for list in ["type", "enum", "anyOf"] {
            if let Some(Value::Array(items)) = fields.get_mut(list) {
                items.retain(|item| !(item.is_null() || item == "null" || item["type"] == "null"));
            }
        }
        if let Some([only]) = schema["type"].as_array().map(Vec::as_slice) {
            schema["type"] = only.clone();
        }
        if let Some([only]) = schema["anyOf"].as_array().map(Vec::as_slice) {
            schema = only.clone();
        }
        let parameter = json!({ "name": name, "in": place, "required": required, "description": description, "schema": schema });
        self.entry["parameters"].as_array_mut().unwrap().push(parameter);
    }

    pub fn path_parameter<T: JsonSchema>(&mut self) {
        let schema = T::json_schema(&mut self.schemas.requests).to_value();
        self.parameter("path", self.path.split(['{', '}']).nth(1).unwrap(), true, schema);
    }

    pub fn query<T: JsonSchema>(&mut self) {
        let schema = T::json_schema(&mut self.schemas.requests).to_value();
        for (name, field) in schema["properties"].as_object().unwrap() {
            let required = schema["required"]
                .as_array()
                .is_some_and(|names| names.contains(&name.as_str().into()));
            self.parameter("query", name, required, field.clone());
        }
    }

    pub fn header(&mut self, name: &str, description: &str, pattern: &str) {
        self.parameter(
            "header",
            name,
            false,
            json!({ "type": "string", "description": description, "pattern": pattern }),
        );
    }

    fn body(&mut self, required: bool, content: Value) {
        self.entry["requestBody"] = json!({ "required": required, "content": content });
        self.failures(&[400, 413]);
    }

    /// No route reads `Content-Type`, so a file has the one type that every generator can send.
    pub fn file_body(&mut self, required: bool) {
        self.body(required, raw_content(&["application/octet-stream"]));
    }

    pub fn json_body<T: JsonSchema>(&mut self, required: bool) {
        let schema = self.schemas.requests.subschema_for::<T>();
        self.body(required, json!({ "application/json": { "schema": schema } }));
    }

    /// An answer that is not JSON, in any of the media types, or with no body.
    pub fn answer(&mut self, status: u16, media_types: &[&str]) {
        self.entry["responses"][status.to_string()] = match media_types {
            [] => json!({ "description": "Done" }),
            _ => json!({ "description": "Done", "content": raw_content(media_types) }),
        };
    }

    pub fn json_answer<T: JsonSchema>(&mut self, status: u16) {
        let schema = self.schemas.answers.subschema_for::<T>();
        self.answer(status, &[]);
        self.entry["responses"][status.to_string()]["content"] =
            json!({ "application/json": { "schema": schema } });
    }

    pub fn failures(&mut self, statuses: &[u16]) {
        for status in statuses {
            self.entry["responses"][status.to_string()] =
                json!({ "$ref": "#/components/responses/Problem" });
        }
    }

    fn access(&mut self, route: &Route) {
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
        self.entry["description"] =
            format!("{} {note}", self.entry["description"].as_str().unwrap()).trim().into();
        self.entry["x-access"] = needs.into();
        self.failures(&[404, 503]);
        if route.access == Access::Public {
            self.entry["security"] = json!([]);
            return;
        }
        let tenant = json!({ "$ref": "#/components/parameters/Tenant" });
        self.entry["parameters"].as_array_mut().unwrap().push(tenant);
        self.failures(&[401, 403, 422, 429]);
        if !route.method.only_reads() {
            self.failures(&[409]);
        }
    }
}

fn raw_content(media_types: &[&str]) -> Value {
    let schema = |media_type: &str| match media_type.starts_with("text/") {
        true => json!({ "schema": { "type": "string" } }),
        false => json!({ "schema": { "type": "string", "format": "binary" } }),
    };
    media_types.iter().map(|media_type| (*media_type, schema(media_type))).collect()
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

pub fn document<'a>(routes: impl Iterator<Item = &'a Route>) -> Value {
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
        operation.access(route);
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
    let document = document(crate::api::routes());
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
    let made = serde_json::to_string_pretty(&document(crate::api::routes())).unwrap() + "\n";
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
