#include <tickd/run.hpp>

#include "tests/support/lab.hpp"

int main(int argc, char** argv) { return tickd::run(argc, argv, {tickd::game<lab::Lab>("lab")}); }
