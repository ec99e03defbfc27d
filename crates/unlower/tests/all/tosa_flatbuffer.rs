//! tosa_flatbuffer
