//===- CApiContext.cpp - The C API of contexts ----------------------------===//

#include "Runtime/Handles.h"

#include <algorithm>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

template <typename Body, typename... Pointees>
static MemPlanError *withContext(const char *function, MemPlanContext *context,
                                 Body &&body, Pointees *...pointers) {
  auto enter = [&] {
    Context &object = *context->object;
    return object.getQueue().getDevice().whileCurrent(
        [&] { return body(object); });
  };
  return guard(function, enter, context, pointers...);
}

static int64_t saturate(size_t bytes) {
  return static_cast<int64_t>(std::min<size_t>(bytes, INT64_MAX));
}

MemPlanError *memplanContextCreate(MemPlanModel *model,
                                   const MemPlanContextOptions *options,
                                   MemPlanContext **context) {
  MemPlanContextOptions given = options ? *options : MemPlanContextOptions{};
  auto make = [&] {
    return Context::create(
        model->object, {given.workspace ? given.workspace->object : nullptr,
                        given.allowStaging, given.profile, given.disableGraph});
  };
  auto create = [&] {
    return createHandle(*model->object->getDevice(), context, make);
  };
  return guard(__func__, create, model, context);
}

MemPlanError *memplanContextSelectEntry(MemPlanContext *context,
                                        const char *name) {
  auto select = [&](Context &object) { return object.selectEntry(name); };
  return withContext(__func__, context, select, name);
}

MemPlanError *memplanContextBindArgument(MemPlanContext *context, size_t index,
                                         MemPlanBuffer *buffer,
                                         const int64_t *sizes, size_t rank) {
  auto bind = [&](Context &object) {
    return object.getBindings().bindArgument(index, buffer->object,
                                             {sizes, sizes ? rank : 0});
  };
  return withContext(__func__, context, bind, buffer);
}

MemPlanError *memplanContextSetScalar(MemPlanContext *context, size_t index,
                                      const void *value, size_t bytes) {
  auto set = [&](Context &object) {
    return object.getBindings().setScalar(index, value, bytes);
  };
  return withContext(__func__, context, set, value);
}

MemPlanError *memplanContextBindResult(MemPlanContext *context, size_t index,
                                       MemPlanBuffer *buffer) {
  return withContext(__func__, context, [&](Context &object) {
    return object.getBindings().bindResult(index,
                                           buffer ? buffer->object : nullptr);
  });
}

MemPlanError *memplanContextSetThreads(MemPlanContext *context, size_t count) {
  return withContext(__func__, context, [&](Context &object) {
    object.useOwnThreads(count);
    return Status();
  });
}

MemPlanError *memplanContextSetParallelFor(MemPlanContext *context,
                                           MemPlanParallelFor parallelFor,
                                           void *user) {
  auto set = [&](Context &object) {
    object.useCallersThreads(parallelFor, user);
    return Status();
  };
  return withContext(__func__, context, set, parallelFor);
}

MemPlanError *memplanContextPrepare(MemPlanContext *context) {
  return withContext(__func__, context,
                     [](Context &object) { return object.prepare(); });
}

static Status checkEvent(const MemPlanEvent *event, const Queue &queue) {
  if (event && &event->object->getDevice() == &queue.getDevice())
    return {};
  return fail(kinds::kBadUsage,
              "an event is null, or belongs to another device handle");
}

MemPlanError *memplanContextRun(MemPlanContext *context,
                                MemPlanEvent *const *after, size_t count,
                                MemPlanEvent *done) {
  return withContext(__func__, context, [&](Context &object) {
    Queue &queue = object.getQueue();
    if (done)
      MEMPLAN_TRY(checkEvent(done, queue));
    for (size_t index = 0; index < count; ++index) {
      MEMPLAN_TRY(checkEvent(after ? after[index] : nullptr, queue));
      MEMPLAN_TRY(queue.waitFor(*after[index]->object));
    }
    MEMPLAN_TRY(object.run());
    return done ? done->object->record(queue.getStream()) : Status();
  });
}

MemPlanError *memplanContextCopy(MemPlanContext *context, MemPlanBuffer *to,
                                 MemPlanBuffer *from, size_t bytes) {
  auto copy = [&](Context &object) {
    return object.copy(*to->object, *from->object, saturate(bytes));
  };
  return withContext(__func__, context, copy, to, from);
}

MemPlanError *memplanContextWait(MemPlanContext *context) {
  return withContext(__func__, context,
                     [](Context &object) { return object.wait(); });
}

MemPlanError *memplanContextResultSizes(MemPlanContext *context, size_t index,
                                        int64_t *sizes, size_t rank) {
  return withContext(__func__, context, [&](Context &object) {
    const Binding *result = nullptr;
    MEMPLAN_TRY(assign(result, object.getBindings().getResult(index)));
    size_t room = sizes ? rank : 0;
    if (room != result->sizes.size())
      return fail(kinds::kShapeMismatch, "result ", index, " has rank ",
                  result->sizes.size(), ", not ", room);
    std::ranges::copy(result->sizes, sizes);
    return Status();
  });
}

MemPlanError *memplanContextReadResult(MemPlanContext *context, size_t index,
                                       void *host, size_t bytes) {
  return withContext(__func__, context, [&](Context &object) {
    return object.readResult(index, host, host ? saturate(bytes) : 0);
  });
}

MemPlanError *memplanContextTakeResult(MemPlanContext *context, size_t index,
                                       MemPlanBuffer **buffer) {
  auto take = [&](Context &object) {
    return createHandle(object.getQueue().getDevice(), buffer,
                        [&] { return object.takeResult(index); });
  };
  return withContext(__func__, context, take, buffer);
}

MemPlanError *memplanContextReadState(MemPlanContext *context, const char *name,
                                      void *host, size_t bytes) {
  auto read = [&](Context &object) {
    return object.getState().read(name ? name : "", host, saturate(bytes));
  };
  return withContext(__func__, context, read, host);
}

MemPlanError *memplanContextWriteState(MemPlanContext *context,
                                       const char *name, const void *host,
                                       size_t bytes) {
  auto write = [&](Context &object) {
    return object.getState().write(name ? name : "", host, saturate(bytes));
  };
  return withContext(__func__, context, write, host);
}

MemPlanError *memplanContextResetState(MemPlanContext *context) {
  return withContext(__func__, context,
                     [](Context &object) { return object.getState().reset(); });
}

MemPlanCounters memplanContextCounters(const MemPlanContext *context) {
  return context->object->getCounters();
}

MemPlanError *memplanContextProfile(MemPlanContext *context,
                                    MemPlanProfileFormat format,
                                    const char **text) {
  auto render = [&](Context &object) {
    const Profile *profile = object.getQueue().getProfile();
    if (!profile)
      return fail(kinds::kBadUsage, "the context was made without `profile`");
    MEMPLAN_TRY(object.getQueue().drain());
    context->profileText = format == MemPlanProfileTable
                               ? profile->renderTable()
                               : profile->renderTrace();
    *text = context->profileText.c_str();
    return Status();
  };
  return withContext(__func__, context, render, text);
}

void *memplanContextStream(MemPlanContext *context) {
  return context->object->getQueue().getStream();
}

void memplanContextDestroy(MemPlanContext *context) { delete context; }
