#pragma once

#include <cstddef>

/// Bounds on what we accept, all above what real clusters hold. docs/formats.md explains them.
namespace webhook_init::limits {

inline constexpr std::size_t mebibyte = std::size_t{1024} * 1024;

inline constexpr std::size_t reply_bytes = 16 * mebibyte;
inline constexpr std::size_t reply_header_bytes = mebibyte / 16;
/// Of a server's message, in a log.
inline constexpr std::size_t quoted_bytes = 1000;
inline constexpr std::size_t input_file_bytes = 8 * mebibyte;
/// Over all the files of one flag, or all kubeconfigs.
inline constexpr std::size_t input_bytes = 32 * mebibyte;
/// The marker comments of all Go files: each becomes JSON of many times its size.
inline constexpr std::size_t marker_bytes = mebibyte;
inline constexpr std::size_t input_files = 20'000;
/// What one parsed JSON document may occupy: tiny elements take many times their text.
inline constexpr std::size_t json_memory_bytes = 64 * mebibyte;
inline constexpr std::size_t json_depth = 256;
inline constexpr std::size_t yaml_depth = 64;
/// Counted over all files of one input, with aliases expanded.
inline constexpr std::size_t yaml_nodes = 200'000;
inline constexpr std::size_t yaml_text_bytes = 16 * mebibyte;
/// For `convert`, which holds all its input but parses one document at a time.
inline constexpr std::size_t converted_bytes = 512 * mebibyte;
inline constexpr std::size_t converted_documents = 200'000;
/// In one document, without its schemas.
inline constexpr std::size_t converted_nodes = 1'000'000;
inline constexpr std::size_t converted_certificates = 256;
inline constexpr std::size_t names = 256;
inline constexpr std::size_t listed_objects = 20'000;
/// Recorded targets that are absent, or no longer call us.
inline constexpr std::size_t unused_targets = 256;
/// Over all the entries of one revocation, as their ConfigMap only grows.
inline constexpr std::size_t revocation_targets = 128;
inline constexpr std::size_t stored_cas = 32;
inline constexpr std::size_t bundle_certificates = 256;
/// Reading goes further than writing, so that `--revoke` can fix a bundle that another tool let grow.
inline constexpr std::size_t parsed_certificates = 4096;

}  // namespace webhook_init::limits
