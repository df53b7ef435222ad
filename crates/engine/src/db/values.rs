//! How each type of the model is stored.

use pinion_model::{
    Digest, Error, FileHash, Name, Result, Time,
    access::Role,
    check::Outcome,
    gate::{Exception, Schedule},
    label::Label,
    plan::Action,
    request::Status,
    webhook::{DeliveryStatus, WebhookFormat},
};
use serde::{Serialize, de::DeserializeOwned};

use super::query::{Columns, FromColumns, RawQuery};

pub(crate) trait Parameter {
    fn bind_to(&self, query: RawQuery) -> RawQuery;

    /// PostgreSQL wants to know the type of a NULL too.
    fn bind_null_to(query: RawQuery) -> RawQuery {
        query.bind(None::<String>)
    }
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn bind_to(&self, query: RawQuery) -> RawQuery {
        T::bind_to(self, query)
    }

    fn bind_null_to(query: RawQuery) -> RawQuery {
        T::bind_null_to(query)
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn bind_to(&self, query: RawQuery) -> RawQuery {
        match self {
            Some(value) => value.bind_to(query),
            None => T::bind_null_to(query),
        }
    }
}

impl Parameter for str {
    /// PostgreSQL cannot hold NUL. Nothing stored has one, so in a search it may as well match nothing.
    fn bind_to(&self, query: RawQuery) -> RawQuery {
        query.bind(self.replace('\0', "\u{fffd}"))
    }
}

impl Parameter for String {
    fn bind_to(&self, query: RawQuery) -> RawQuery {
        self.as_str().bind_to(query)
    }
}

impl FromColumns for String {
    fn read(columns: &mut Columns) -> Result<Self> {
        columns.raw()
    }
}

impl Parameter for [u8] {
    fn bind_to(&self, query: RawQuery) -> RawQuery {
        query.bind(self.to_vec())
    }
}

impl FromColumns for Vec<u8> {
    fn read(columns: &mut Columns) -> Result<Self> {
        columns.raw()
    }
}

macro_rules! stored_as_text {
    ($($type:ty),+) => {$(
        impl Parameter for $type {
            fn bind_to(&self, query: RawQuery) -> RawQuery {
                query.bind(self.to_string())
            }
        }

        impl FromColumns for $type {
            fn read(columns: &mut Columns) -> Result<Self> {
                columns.raw::<&str>()?.parse().map_err(Error::internal)
            }
        }
    )+};
}

stored_as_text!(
    Action,
    DeliveryStatus,
    Digest,
    Exception,
    FileHash,
    Label,
    Name,
    Outcome,
    Role,
    Schedule,
    Status,
    WebhookFormat
);

macro_rules! stored_as_number {
    ($($type:ty: $to_number:expr, $from_number:expr;)+) => {$(
        impl Parameter for $type {
            fn bind_to(&self, query: RawQuery) -> RawQuery {
                query.bind::<i64>($to_number(*self))
            }

            fn bind_null_to(query: RawQuery) -> RawQuery {
                query.bind(None::<i64>)
            }
        }

        impl FromColumns for $type {
            fn read(columns: &mut Columns) -> Result<Self> {
                columns.raw::<i64>().map($from_number)
            }
        }
    )+};
}

stored_as_number! {
    i64: i64::from, i64::from;
    u64: u64::cast_signed, i64::cast_unsigned;
    bool: i64::from, i64::is_positive;
    Time: Time::millis, Time::from_millis;
}

pub(crate) fn json_text(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("the model's maps all have text keys")
}

/// A value stored as JSON text. NULL reads as JSON's `null`.
pub(crate) struct Json<T>(pub T);

impl<T: Serialize> Parameter for Json<T> {
    fn bind_to(&self, query: RawQuery) -> RawQuery {
        query.bind(json_text(&self.0))
    }
}

impl<T: DeserializeOwned> FromColumns for Json<T> {
    fn read(columns: &mut Columns) -> Result<Self> {
        serde_json::from_str(columns.raw::<Option<&str>>()?.unwrap_or("null")).map(Self).map_err(Error::internal)
    }
}

/// A set of tuples as one parameter, read in SQL as `value ->> 0`, `value ->> 1`, … from `jsonb_each($n)`.
/// So an operation takes the same few statements however many artifacts it moves.
pub(crate) struct Rows(String);

impl Rows {
    pub fn of(rows: impl IntoIterator<Item = impl Serialize>) -> Self {
        Self(json_text(&rows.into_iter().collect::<Vec<_>>()))
    }

    /// Rows of one column.
    pub fn keys(keys: impl IntoIterator<Item = impl Serialize>) -> Self {
        Self::of(keys.into_iter().map(|key| [key]))
    }
}

impl Parameter for Rows {
    fn bind_to(&self, query: RawQuery) -> RawQuery {
        query.bind(self.0.clone())
    }
}
