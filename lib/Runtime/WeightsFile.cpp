//===- WeightsFile.cpp - Weights that are kept beside a model -------------===//

#include "Runtime/WeightsFile.h"

#include "Runtime/Checksum.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

static Status explainErrno(const std::string &path) {
  return fail(kinds::kBadArtifact, "cannot read the weights in '", path,
              "': ", std::generic_category().message(errno));
}

static Result<void *> mapOpenFile(int file, const std::string &path,
                                  int64_t bytes) {
  struct stat status{};
  if (fstat(file, &status) != 0)
    return explainErrno(path);
  if (status.st_size != bytes)
    return fail(kinds::kBadArtifact, "'", path, "' has ", status.st_size,
                " bytes, and the model's weights have ", bytes);
  void *data = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  if (data == MAP_FAILED)
    return explainErrno(path);
  return data;
}

Result<BufferRef> core::mapWeightsFile(std::shared_ptr<Device> device,
                                       const std::string &path,
                                       const WeightsFile &expected) {
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return explainErrno(path);
  size_t bytes = expected.bytes;
  Result<void *> mapped = mapOpenFile(file, path, expected.bytes);
  close(file);
  MEMPLAN_TRY(mapped.status());

  void *data = *mapped;
  Result<BufferRef> buffer =
      Buffer::wrap(std::move(device), Memory::Pageable, data, expected.bytes,
                   [data, bytes] { munmap(data, bytes); });
  if (computeChecksum({static_cast<char *>(data), bytes}) != expected.checksum)
    return fail(kinds::kBadArtifact, "'", path,
                "' is damaged, or holds the weights of another model");
  return buffer;
}
