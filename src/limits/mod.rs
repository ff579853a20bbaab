//! Every bound, with its reason.
