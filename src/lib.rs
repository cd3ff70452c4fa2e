//! tailcue
