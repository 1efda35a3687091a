#include "server/access/key_set.hpp"

#include <nlohmann/json.hpp>

#include "files/text_file.hpp"
#include "protocol/text/json_text.hpp"
#include "server/access/base64url.hpp"
#include "server/log/log.hpp"

namespace tickd {
namespace {

constexpr std::string_view kPemStart = "-----BEGIN";

bool is_text(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || is_utf8(bytes);
}

/// Returns null for what is not JSON. The parser's message is dropped, since it might quote a secret.
Json json_if_any(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error&) {
    return {};
  }
}

/// Empty unless the object has such a member, and that is text.
std::string text_member(const Json& object, const char* name) {
  const auto found = object.find(name);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

std::string bytes_member(const Json& object, const char* name) {
  std::string text = text_member(object, name);
  // The standard forbids padding, and some issuers write it all the same.
  while (text.ends_with('=')) text.pop_back();
  return decode_base64url(text).value_or("");
}

/// Returns nothing for a key that is for something else, which RFC 7517 says to pass over.
std::optional<CheckingKey> key_from_jwk(TokenAlgorithm algorithm, const Json& jwk) {
  const std::string use = text_member(jwk, "use");
  const std::string for_algorithm = text_member(jwk, "alg");
  if ((!use.empty() && use != "sig") || (!for_algorithm.empty() && for_algorithm != name_of(algorithm)))
    return std::nullopt;
  const std::string kind = text_member(jwk, "kty");
  if (algorithm == TokenAlgorithm::HS256 && kind == "oct") return CheckingKey::from_secret(bytes_member(jwk, "k"));
  if (algorithm == TokenAlgorithm::RS256 && kind == "RSA")
    return CheckingKey::from_rsa(bytes_member(jwk, "n"), bytes_member(jwk, "e"));
  if (algorithm == TokenAlgorithm::ES256 && kind == "EC" && text_member(jwk, "crv") == "P-256")
    return CheckingKey::from_p256(bytes_member(jwk, "x"), bytes_member(jwk, "y"));
  return std::nullopt;
}

}  // namespace

std::string read_secret(std::string_view bytes, const std::string& source) {
  // What an editor adds around a typed secret is not part of it. A binary secret is taken as it is.
  std::string secret = is_text(bytes) ? std::string(trim(normalise_text(bytes))) : "";
  if (secret.empty()) secret = bytes;
  if (secret.starts_with(kPemStart))
    throw Error(source + " is a PEM key, and HS256 needs a shared secret; choose ES256 or RS256");
  if (secret.size() < CheckingKey::kSecretBytesMin)
    throw Error("the secret in " + source + " is shorter than 32 bytes; make one with `openssl rand -hex 32`");
  return secret;
}

KeySet::KeySet(TokenAlgorithm algorithm, std::string_view bytes, const std::string& source) {
  const std::string text = is_text(bytes) ? normalise_text(bytes) : std::string(bytes);
  const Json json = json_if_any(text);
  // A key set with a slip in it must not be taken for a PEM key, nor for a secret that nobody signs with.
  const bool mentions_keys = text.find("\"keys\"") != std::string::npos;
  if (mentions_keys && !json.is_object() && trim(text).starts_with('{'))
    throw Error(source + " looks like a JWKS, but is not valid JSON");
  if (json.is_object() && json.contains("keys")) {
    for (const Json& jwk : json["keys"]) add(text_member(jwk, "kid"), key_from_jwk(algorithm, jwk));
  } else if (algorithm == TokenAlgorithm::HS256) {
    if (mentions_keys && json.is_object()) throw Error(source + " looks like a JWKS, but has no \"keys\" at its top");
    add("", CheckingKey::from_secret(read_secret(bytes, source)));
  } else if (json.is_object()) {
    for (const auto& [id, pem] : json.items()) {
      if (pem.is_string()) add(id, CheckingKey::from_pem(algorithm, pem.get_ref<const std::string&>()));
    }
  } else {
    add_pem_blocks(algorithm, text, source);
  }

  if (entries_.empty()) {
    const char* expected = json.is_object() ? " has no key for " : " is not a public PEM key, certificate or JWKS for ";
    throw Error(source + expected + key_requirement(algorithm));
  }
  if (entries_.size() > kKeysMax) throw Error(source + " has more than " + std::to_string(kKeysMax) + " keys");
}

void KeySet::add_pem_blocks(TokenAlgorithm algorithm, std::string_view text, const std::string& source) {
  std::size_t blocks = 0;
  for (std::size_t start = text.find(kPemStart); start != std::string_view::npos; ++blocks) {
    const std::size_t next = text.find(kPemStart, start + 1);
    add("", CheckingKey::from_pem(algorithm, text.substr(start, next - start)));
    start = next;
  }
  if (!entries_.empty() && entries_.size() != blocks) {
    log::warn("{} has {} PEM blocks, of which only {} are public keys or certificates for {}", source, blocks,
              entries_.size(), key_requirement(algorithm));
  }
}

void KeySet::add(std::string id, std::optional<CheckingKey> key) {
  if (key) entries_.push_back({std::move(id), std::move(*key)});
}

std::vector<const CheckingKey*> KeySet::candidates_for(std::string_view id) const {
  const bool is_known =
      std::any_of(entries_.begin(), entries_.end(), [id](const Entry& entry) { return entry.id == id; });
  std::vector<const CheckingKey*> keys;
  for (const Entry& entry : entries_) {
    if (id.empty() || entry.id == (is_known ? id : "")) keys.push_back(&entry.key);
  }
  return keys;
}

std::vector<std::string> KeySet::ids() const {
  std::vector<std::string> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.id);
  std::sort(all.begin(), all.end());
  return all;
}

}  // namespace tickd
