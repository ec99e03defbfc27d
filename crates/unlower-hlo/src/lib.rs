//! XLA HLO.
