//===- Main.cpp - The memplan command -------------------------------------===//

int memplanMain(int argc, char **argv);

int main(int argc, char **argv) { return memplanMain(argc, argv); }
