#ifndef HLOKIT_HLO_PROTO_DEVICE_TEXT_H_
#define HLOKIT_HLO_PROTO_DEVICE_TEXT_H_

#include "hlo/proto/data.pb.h"
#include "hlo/proto/field_text.h"
#include "hlo/text/lexer.h"

// Shardings and replica groups as HLO text spells them. See field_text.h for the conventions.

namespace hlokit {

// `{devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_replicate}`
Spelling PrintSharding(const pb::OpSharding& sharding);
bool ReadSharding(Lexer& lexer, pb::OpSharding& sharding);

// `{{0,1},{2,3}}`
using ReplicaGroups = google::protobuf::RepeatedPtrField<pb::ReplicaGroup>;
Spelling PrintListedGroups(const ReplicaGroups& groups);
bool ReadListedGroups(Lexer& lexer, ReplicaGroups& groups);

// `[2,2]<=[4]`
Spelling PrintIotaGroups(const pb::IotaReplicaGroupListProto& groups);
bool ReadIotaGroups(Lexer& lexer, pb::IotaReplicaGroupListProto& groups);

// `mesh['x'=2,'y'=2] {'y'}`
Spelling PrintMeshGroups(const pb::MeshAxesReplicaGroupListProto& groups);
bool ReadMeshGroups(Lexer& lexer, pb::MeshAxesReplicaGroupListProto& groups);

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_DEVICE_TEXT_H_
