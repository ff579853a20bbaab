//! A route's entry in the OpenAPI document, to which its inputs and its output each add their part.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

/// A type may need fewer fields than it gives, so the two directions have a generator each.
pub struct Schemas {
    pub requests: SchemaGenerator,
    pub answers: SchemaGenerator,
}

pub struct Operation<'a> {
    pub schemas: &'a mut Schemas,
    pub path: &'static str,
    pub entry: Value,
}

impl Operation<'_> {
    pub fn name(&mut self, id: &str, text: &str) {
        let (summary, description) = text.split_once('\n').unwrap_or((text, ""));
        self.entry["operationId"] = id.into();
        self.entry["summary"] = summary.into();
        self.entry["description"] =
            description.split_whitespace().collect::<Vec<_>>().join(" ").into();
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
}

fn raw_content(media_types: &[&str]) -> Value {
    let schema = |media_type: &str| match media_type.starts_with("text/") {
        true => json!({ "schema": { "type": "string" } }),
        false => json!({ "schema": { "type": "string", "format": "binary" } }),
    };
    media_types.iter().map(|media_type| (*media_type, schema(media_type))).collect()
}
