//! What reflection tells about the services.

use applyd_fake::Fake;
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic_reflection::server::Builder;

/// The API's files, without those of FakeService unless there is a fake.
pub fn files(fake: Option<&Fake>) -> Result<FileDescriptorSet, prost::DecodeError> {
    let mut files = FileDescriptorSet::decode(applyd_api::DESCRIPTORS)?;
    files
        .file
        .retain(|file| fake.is_some() || !file.package().starts_with("applyd.fake."));
    Ok(files)
}

/// Describes those files, the health service and the details of errors.
pub fn builder(files: FileDescriptorSet) -> Builder<'static> {
    Builder::configure()
        .register_file_descriptor_set(files)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
}
