//! The engine against a real database: SQLite or, if `PINION_TEST_POSTGRES` holds a URL, that PostgreSQL.

mod access;
mod audit;
mod automation;
mod delivery;
mod environments;
mod exceptions;
mod export;
mod foresight;
mod gates;
mod kinds;
mod people;
mod promotion;
mod push;
mod random_operations;
mod references;
mod requests;
mod storage;
mod story;
mod take_back;
mod trends;
mod watch;
mod webhooks;
