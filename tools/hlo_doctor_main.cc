#include "driver/console.h"
#include "driver/doctor/hlo_doctor.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::HloDoctor); }
