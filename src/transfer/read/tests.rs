//! Reading files in pieces.
