//! The engine against a real database: SQLite or, if `PINION_TEST_POSTGRES` holds a URL, that PostgreSQL.

mod access;
mod audit;
mod environments;
mod foresight;
mod people;
mod promotion;
mod push;
mod random_operations;
mod story;
mod take_back;
mod watch;
