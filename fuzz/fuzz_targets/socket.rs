//! The socket's decoder takes any bytes, and what it accepts survives a round trip.
#![no_main]

use tailcue_session::{Request, Response, read_message, write_message};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut wire = Vec::new();
    if let Ok(request) = read_message::<Request>(&mut &*bytes) {
        write_message(&mut wire, &request).unwrap();
        read_message::<Request>(&mut &*wire).unwrap();
    } else if let Ok(response) = read_message::<Response>(&mut &*bytes) {
        write_message(&mut wire, &response).unwrap();
        read_message::<Response>(&mut &*wire).unwrap();
    }
});
