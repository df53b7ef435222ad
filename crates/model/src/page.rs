//! Cursor paging.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Error, Result};

const DEFAULT_LIMIT: u32 = 100;
pub const MAX_LIMIT: u32 = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// At most this many items: 100 unless given, and never more than 1,000.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

/// A short list, whole.
impl<T> From<Vec<T>> for Page<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, next: None }
    }
}

impl Paging {
    pub fn first(limit: u32) -> Self {
        Self { cursor: None, limit: Some(limit) }
    }

    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT) as usize
    }

    /// One row more than the page holds, which tells whether another page follows.
    pub fn rows_to_fetch(&self) -> i64 {
        self.limit() as i64 + 1
    }

    /// For lists that count down: the number that all items lie below.
    pub fn below(&self) -> Result<i64> {
        self.cursor.as_deref().map_or(Ok(i64::MAX), str::parse).map_err(|_| {
            Error::invalid("The cursor is not one that this list gave out.").remedy("Start again without a cursor.")
        })
    }

    pub fn page<T, C: ToString>(&self, mut items: Vec<T>, cursor_of: impl Fn(&T) -> C) -> Page<T> {
        let more = items.len() > self.limit();
        items.truncate(self.limit());
        Page { next: items.last().filter(|_| more).map(|item| cursor_of(item).to_string()), items }
    }
}
