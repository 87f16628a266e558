//! JSON contracts from one declaration: schemas, typed reading and checks.
