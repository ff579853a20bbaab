//! A field of a PATCH: absent keeps it, `null` clears it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, Default)]
pub enum Patch<T> {
    #[default]
    Keep,
    Clear,
    Set(T),
}

impl<T> From<Option<T>> for Patch<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Clear, Self::Set)
    }
}

impl<T> Patch<T> {
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Set(value) => Some(value),
            Self::Keep | Self::Clear => None,
        }
    }

    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }

    pub fn try_map<U, E>(&self, convert: impl FnOnce(&T) -> Result<U, E>) -> Result<Patch<U>, E> {
        Ok(match self {
            Self::Keep => Patch::Keep,
            Self::Clear => Patch::Clear,
            Self::Set(value) => Patch::Set(convert(value)?),
        })
    }
}

impl<T: Clone> Patch<T> {
    pub fn apply(&self, field: &mut Option<T>) {
        if !self.is_keep() {
            *field = self.value().cloned();
        }
    }

    /// For a field that always has a value: `null` brings back `default`.
    pub fn apply_or(&self, field: &mut T, default: T) {
        if !self.is_keep() {
            *field = self.value().cloned().unwrap_or(default);
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Option::deserialize(input).map(Self::from)
    }
}

impl<T: JsonSchema> JsonSchema for Patch<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        Option::<T>::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Option::<T>::json_schema(generator)
    }
}

/// Defines the body of a create as that of its PATCH, with one field required in the schema.
macro_rules! patch_with_required {
    ($type:ident, $patch:ident, $field:literal) => {
        #[derive(serde::Deserialize)]
        #[serde(transparent)]
        pub struct $type(pub $patch);

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let mut schema = $patch::json_schema(generator);
                schema.remove("description");
                schema.insert("required".into(), serde_json::json!([$field]));
                if let Some(kind) = schema.pointer_mut(concat!("/properties/", $field, "/type")) {
                    *kind = "string".into();
                }
                schema
            }
        }
    };
}
pub(crate) use patch_with_required;
