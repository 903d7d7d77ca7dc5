#include "hlo/proto/device_text.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"

namespace hlokit {
namespace {

using Sharding = pb::OpSharding;

// `[2,2]T(1,0)`: the device numbers, reshaped and transposed.
template <typename Sizes, typename Permutation>
std::string PrintIota(const Sizes& sizes, const Permutation& permutation) {
  return PrintIntegers("[", sizes, "]") +
         (std::ranges::is_sorted(permutation) ? "" : PrintIntegers("T(", permutation, ")"));
}

template <typename Sizes, typename Permutation>
bool ReadIota(Lexer& lexer, Sizes* sizes, Permutation* permutation) {
  if (!ReadIntegers(lexer, "[", sizes, "]")) return false;
  if (lexer.Peek() == 'T') return ReadIntegers(lexer, "T(", permutation, ")");
  for (int i = 0; i < sizes->size(); ++i) permutation->Add(i);
  return true;
}

std::string TypeName(int type) {
  return absl::AsciiStrToLower(Sharding::Type_Name(static_cast<Sharding::Type>(type)));
}

std::string PrintTiles(const Sharding& sharding) {
  std::string text = PrintIntegers("devices=[", sharding.tile_assignment_dimensions(), "]");
  text += sharding.iota_reshape_dims().empty()
              ? PrintIntegers("", sharding.tile_assignment_devices(), "")
              : "<=" + PrintIota(sharding.iota_reshape_dims(), sharding.iota_transpose_perm());
  if (sharding.replicate_on_last_tile_dim()) text += " last_tile_dim_replicate";
  if (!sharding.last_tile_dims().empty()) {
    text += " last_tile_dims=" + PrintList(sharding.last_tile_dims(), ", ", TypeName);
  }
  return text;
}

bool ReadType(Lexer& lexer, Sharding::Type& type) {
  return Sharding::Type_Parse(absl::AsciiStrToUpper(lexer.Word()), &type);
}

bool ReadShardingMetadata(Lexer& lexer, Sharding& sharding) {
  const size_t start = lexer.Mark();
  const bool is_list = lexer.Try('{') && lexer.Peek() == '{';
  lexer.Rewind(start);
  const auto read_one = [&] { return ReadRecord(lexer, *sharding.add_metadata()); };
  return is_list ? ReadList(lexer, read_one) : read_one();
}

bool ReadShardingItem(Lexer& lexer, Sharding& sharding) {
  Sharding::Type type = Sharding::OTHER;
  if (lexer.Try("devices=")) {
    sharding.set_type(type);
    if (!ReadIntegers(lexer, "[", sharding.mutable_tile_assignment_dimensions(), "]")) return false;
    return lexer.Try("<=")
               ? ReadIota(lexer, sharding.mutable_iota_reshape_dims(),
                          sharding.mutable_iota_transpose_perm())
               : ReadIntegers(lexer, "", sharding.mutable_tile_assignment_devices(), "");
  }
  if (lexer.Try("device=")) {
    sharding.add_tile_assignment_dimensions(1);
    return ReadIntegers(lexer, "", sharding.mutable_tile_assignment_devices(), "");
  }
  if (lexer.Try("metadata=")) return ReadShardingMetadata(lexer, sharding);
  if (lexer.Try("last_tile_dims=")) {
    return ReadList(
        lexer, [&] { return ReadType(lexer, type) && (sharding.add_last_tile_dims(type), true); });
  }
  if (const bool like = lexer.TryWord("shard_like"); like || lexer.TryWord("shard_as")) {
    sharding.set_is_shard_group(true);
    sharding.set_shard_group_type(like ? Sharding::LIKE : Sharding::AS);
    return ReadInteger(lexer, [&](int64_t id) { sharding.set_shard_group_id(id); });
  }
  if (lexer.TryWord("last_tile_dim_replicate")) {
    sharding.set_replicate_on_last_tile_dim(true);
    return true;
  }
  if (!ReadType(lexer, type)) return false;
  sharding.set_type(type);
  return true;
}

bool ReadArraySharding(Lexer& lexer, Sharding& sharding) {
  while (!lexer.Try('}')) {
    if (!ReadShardingItem(lexer, sharding)) return false;
  }
  return true;
}

bool ReadAxisName(Lexer& lexer, std::string_view& name) {
  if (!lexer.Try('\'')) return false;
  name = lexer.Numeral();
  return lexer.Try('\'');
}

bool ReadMesh(Lexer& lexer, pb::MeshProto& mesh) {
  const auto read_axis = [&] {
    std::string_view name;
    if (!ReadAxisName(lexer, name) || !lexer.Try('=')) return false;
    pb::MeshProto::MeshAxis& axis = *mesh.add_axes();
    axis.set_name(name);
    return ReadInteger(lexer, [&](int64_t size) { axis.set_size(size); });
  };
  if (!lexer.Try("mesh[") || !lexer.ListUntil(']', read_axis)) return false;
  if (!lexer.Try(", device_ids=(")) return true;
  if (lexer.Peek() != '[') return ReadIntegers(lexer, "", mesh.mutable_device_ids(), ")");
  auto& iota = *mesh.mutable_iota_transform();
  return ReadIota(lexer, iota.mutable_reshape_dims(), iota.mutable_transpose_perm()) &&
         lexer.Try(')');
}

std::string PrintMesh(const pb::MeshProto& mesh) {
  const auto append_axis = [](std::string* out, const auto& axis) {
    absl::StrAppend(out, "'", axis.name(), "'=", axis.size());
  };
  std::string text = absl::StrCat("mesh[", absl::StrJoin(mesh.axes(), ",", append_axis), "]");
  if (!mesh.device_ids().empty()) {
    return text + PrintIntegers(", device_ids=(", mesh.device_ids(), ")");
  }
  if (!mesh.has_iota_transform()) return text;
  return absl::StrCat(
      text, ", device_ids=(",
      PrintIota(mesh.iota_transform().reshape_dims(), mesh.iota_transform().transpose_perm()), ")");
}

}  // namespace

Spelling PrintSharding(const Sharding& sharding) {
  // A newer kind of sharding would pass for `replicated`.
  if (!sharding.unknown_fields().empty() || !Sharding::Type_IsValid(sharding.type())) {
    return std::nullopt;
  }
  if (sharding.type() == Sharding::TUPLE) {
    bool spelled = true;
    const std::string text =
        PrintList(sharding.tuple_shardings(), ", ", [&spelled](const Sharding& element) {
          const Spelling spelling = PrintSharding(element);
          spelled &= spelling.has_value();
          return spelling.value_or("");
        });
    return spelled ? Spelling(text) : std::nullopt;
  }
  std::string text =
      sharding.type() == Sharding::OTHER ? PrintTiles(sharding) : TypeName(sharding.type());
  if (sharding.type() == Sharding::MAXIMAL) {
    text += PrintIntegers(" device=", sharding.tile_assignment_devices(), "");
  }
  if (sharding.is_shard_group()) {
    absl::StrAppend(&text,
                    sharding.shard_group_type() == Sharding::AS ? " shard_as " : " shard_like ",
                    sharding.shard_group_id());
  }
  const auto print_metadata = [](const pb::OpMetadata& metadata) {
    return PrintRecord(metadata, /*with_defaults=*/false).value_or("{}");
  };
  if (sharding.metadata_size() == 1) text += " metadata=" + print_metadata(sharding.metadata(0));
  if (sharding.metadata_size() > 1) {
    text += " metadata=" + PrintList(sharding.metadata(), ", ", print_metadata);
  }
  return absl::StrCat("{", text, "}");
}

bool ReadSharding(Lexer& lexer, Sharding& sharding) {
  if (!lexer.Try('{')) return false;
  if (lexer.Peek() != '{' && lexer.Peek() != '}') return ReadArraySharding(lexer, sharding);
  sharding.set_type(Sharding::TUPLE);
  return lexer.ListUntil('}', [&] {
    return lexer.Try('{') && ReadArraySharding(lexer, *sharding.add_tuple_shardings());
  });
}

Spelling PrintListedGroups(const ReplicaGroups& groups) {
  return PrintList(groups, ",", [](const pb::ReplicaGroup& group) {
    return PrintIntegers("{", group.replica_ids(), "}");
  });
}

bool ReadListedGroups(Lexer& lexer, ReplicaGroups& groups) {
  return ReadList(
      lexer, [&] { return ReadIntegers(lexer, "{", groups.Add()->mutable_replica_ids(), "}"); });
}

Spelling PrintIotaGroups(const pb::IotaReplicaGroupListProto& groups) {
  return absl::StrCat("[", groups.num_replica_groups(), ",", groups.num_devices_per_group(),
                      "]<=", PrintIota(groups.iota_reshape_dims(), groups.iota_transpose_perm()));
}

bool ReadIotaGroups(Lexer& lexer, pb::IotaReplicaGroupListProto& groups) {
  Dims sizes;
  if (!lexer.Try('[') || !lexer.Integers(sizes) || sizes.size() != 2 || !lexer.Try("]<=")) {
    return false;
  }
  groups.set_num_replica_groups(sizes[0]);
  groups.set_num_devices_per_group(sizes[1]);
  return ReadIota(lexer, groups.mutable_iota_reshape_dims(), groups.mutable_iota_transpose_perm());
}

Spelling PrintMeshGroups(const pb::MeshAxesReplicaGroupListProto& groups) {
  const auto& axes = groups.mesh().axes();
  const auto exists = [&axes](const pb::AxisRefProto& axis) {
    return axis.mesh_axis_index() >= 0 && axis.mesh_axis_index() < axes.size();
  };
  if (!std::ranges::all_of(groups.axes(), exists)) return std::nullopt;
  return PrintMesh(groups.mesh()) + " " +
         PrintList(groups.axes(), ",", [&axes](const pb::AxisRefProto& axis) {
           const auto& part = axis.sub_axis_info();
           return absl::StrCat("'", axes[static_cast<int>(axis.mesh_axis_index())].name(), "'",
                               axis.has_sub_axis_info()
                                   ? absl::StrCat(":(", part.pre_size(), ")", part.size())
                                   : "");
         });
}

bool ReadMeshGroups(Lexer& lexer, pb::MeshAxesReplicaGroupListProto& groups) {
  return ReadMesh(lexer, *groups.mutable_mesh()) && ReadList(lexer, [&] {
           std::string_view name;
           if (!ReadAxisName(lexer, name)) return false;
           const auto& axes = groups.mesh().axes();
           const auto found = std::ranges::find(axes, name, &pb::MeshProto::MeshAxis::name);
           pb::AxisRefProto& axis = *groups.add_axes();
           axis.set_mesh_axis_index(found - axes.begin());
           if (found == axes.end() || !lexer.Try(":(")) return found != axes.end();
           auto& part = *axis.mutable_sub_axis_info();
           return ReadInteger(lexer, [&](int64_t size) { part.set_pre_size(size); }) &&
                  lexer.Try(')') && ReadInteger(lexer, [&](int64_t size) { part.set_size(size); });
         });
}

}  // namespace hlokit
