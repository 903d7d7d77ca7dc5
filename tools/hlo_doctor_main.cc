#include "tools/common/console.h"
#include "tools/doctor/hlo_doctor.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::HloDoctor); }
