#include "protocol/schema/typescript.hpp"

#include <map>
#include <span>

#include "protocol/text/text.hpp"

namespace tickd {
namespace {

class Declarations {
 public:
  std::string expression(const Type& type) {
    std::vector<std::string> choices;
    switch (type.kind) {
      case Kind::boolean: return "boolean";
      case Kind::u64:
      case Kind::i64: return "number | bigint";
      case Kind::string: return "string";
      case Kind::list:
      case Kind::array: return "Array<" + expression(*type.fields[0].type) + '>';
      case Kind::optional: return expression(*type.fields[0].type) + " | null";
      case Kind::enumeration:
        for (const Field& value : type.fields) choices.push_back('"' + std::string(value.name) + '"');
        return join(choices, " | ");
      case Kind::variant:
        for (const Field& choice : type.fields)
          choices.push_back("{ " + std::string(choice.name) + ": " + expression(*choice.type) + " }");
        return join(choices, " | ");
      case Kind::structure: return interface(type);
      default: return "number";
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string interface(const Type& type) {
    std::string body;
    for (const Field& field : type.fields) {
      if (field.audience == Audience::server) continue;
      body += "  " + std::string(field.name) + (field.audience == Audience::owner ? "?: " : ": ") +
              expression(*field.type) + ";\n";
    }
    // Templates and namespaces give different structs one name, and a game's own may be one that is needed here.
    std::string name(type.name);
    while (bodies_.contains(name) && bodies_[name] != body) name += '_';
    if (bodies_.emplace(name, body).second)
      text_ += "export interface " + name + " {" + (body.empty() ? "" : "\n") + body + "}\n\n";
    return name;
  }

  std::map<std::string, std::string> bodies_ = {{"Game", "taken"}, {"Array", "taken"}};
  std::string text_;
};

}  // namespace

std::string schema_to_typescript(const Schema& schema) {
  Declarations declarations;
  std::string game = "export interface Game {\n  room: " + declarations.expression(*schema.entities[0].type) + ";\n";
  for (const auto& [key, entries] : {std::pair{"entities", std::span(schema.entities).subspan(1)},
                                     {"inputs", schema.inputs},
                                     {"events", schema.events}}) {
    game += std::string("  ") + key + ": {\n";
    for (const SchemaEntry& entry : entries)
      game += "    " + std::string(entry.type->name) + ": " + declarations.expression(*entry.type) + ";\n";
    game += "  };\n";
  }
  return "// Made by `tickd schema --typescript`, for the schema " + hex(hash_schema(schema)) + ".\n\n" +
         declarations.text() + game + '}';
}

}  // namespace tickd
