//! Compiles `proto/` with protox, so that a build needs no protoc.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../proto");
    let services = ["applyd/v1/service.proto", "applyd/fake/v1/fake.proto"];
    let descriptors = protox::compile(services, ["../../proto"])?;

    let descriptor_file = Path::new(&env::var("OUT_DIR")?).join("descriptors.bin");
    fs::write(descriptor_file, prost::Message::encode_to_vec(&descriptors))?;

    #[cfg(feature = "grpc")]
    tonic_prost_build::configure().compile_fds(descriptors)?;
    #[cfg(not(feature = "grpc"))]
    prost_build::compile_fds(descriptors)?;
    Ok(())
}
