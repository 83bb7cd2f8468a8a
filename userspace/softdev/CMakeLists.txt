# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_datagram STATIC link/udp/datagram.c)
target_link_libraries(tussah_datagram PUBLIC tussah_soft)
add_library(tussah_packet_socket STATIC link/raw/next_hop.c link/raw/packet_socket.c)
target_link_libraries(tussah_packet_socket PUBLIC tussah_soft)

get_target_property(transport_sources tussah_core SOURCES)
list(FILTER transport_sources INCLUDE REGEX "^transport/")
list(APPEND transport_sources wire/ethernet.c wire/ip_id.c wire/packet.c wire/roce.c)
list(TRANSFORM transport_sources PREPEND ${PROJECT_SOURCE_DIR}/core/)

# The layers, lowest first. tests/lint/layers.t checks that each calls only those before it.
add_library(tussah_device OBJECT
  base/checkers.c base/log.c base/mapping_probe.c base/mappings.c base/port_counters.c
  base/schedule.c base/softdev.c base/watch.c base/worker.c
  link/common/broker_client.c link/common/capture.c link/common/liveness.c
  link/common/delayed_ack.c link/common/gso_queue.c link/common/slot.c
  link/raw/hop_cache.c link/raw/raw.c link/raw/raw_ring.c link/raw/raw_sender.c
  link/shm/shm.c link/udp/gso.c link/udp/request_socket.c link/udp/udp.c
  link/faults.c link/forms.c link/link.c link/receive.c
  engine/backoff.c engine/engine.c engine/event_queue.c engine/lock.c engine/progress.c
  engine/post_batch.c engine/setup.c engine/thread.c
  verbs/address.c verbs/buffers.c verbs/channel.c verbs/context.c verbs/cq.c verbs/cq_ex.c
  verbs/delivery.c verbs/device.c verbs/diagnosis.c verbs/domain.c verbs/fast_path.c verbs/guard.c
  verbs/infiniband.c verbs/injection.c verbs/send_watch.c
  verbs/keys.c verbs/memory.c verbs/multicast.c verbs/pages.c verbs/placement.c
  verbs/port_events.c verbs/post_send.c verbs/qp.c
  verbs/qp_modify.c verbs/query.c verbs/ranges.c verbs/receive_queue.c verbs/shared_window.c
  verbs/srq.c verbs/stale.c verbs/status.c verbs/transport.c verbs/userfault.c verbs/wr_builder.c
  verbs/xrc_relay.c verbs/xrc_shared_qp.c
  cm/backlog.c cm/binding.c cm/connect.c cm/explain.c cm/id.c cm/kernel.c cm/queries.c cm/ucma.c
  cm/unanswered.c
  # These are compiled again here, so that link-time optimisation covers them.
  ../lib/util/key_map.c ${transport_sources})
tussah_unite(tussah_device)
target_include_directories(tussah_device PUBLIC ${VERBS_INCLUDE_DIRS})
target_compile_options(tussah_device PUBLIC -fvisibility=hidden)
# A small send crosses a dozen files, and calls between them would double its time.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT TUSSAH_SANITIZE)
  set(whole_program -flto -fno-semantic-interposition -fno-tree-slp-vectorize)
  # GCC would clear and copy small structs with `rep stos` and `rep movs`, which start slowly.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND whole_program -mmemcpy-strategy=libcall:-1:noalign
      -mmemset-strategy=libcall:-1:noalign)
  endif()
  target_compile_options(tussah_device PRIVATE ${whole_program})
  target_link_options(tussah_device PUBLIC ${whole_program} -flto=2)
endif()
# The fences that TSan cannot see order the rings, which are between processes.
if(TUSSAH_SANITIZE STREQUAL thread AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_compile_options(tussah_device PRIVATE -Wno-tsan)
endif()
target_link_libraries(tussah_device PUBLIC tussah_cm tussah_datagram tussah_packet_socket Threads::Threads)

# The library is not linked to libibverbs, because it wraps whichever one the program loads.
add_library(tussah-verbs SHARED
  preload/files.c preload/mappings.c preload/next.c preload/process.c preload/sysfs.c
  preload/sysfs_counters.c preload/sysfs_tree.c preload/verbs.c base/libc.c)
target_link_libraries(tussah-verbs PRIVATE tussah_device tussah_crc)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map)
target_link_options(tussah-verbs PRIVATE
  "LINKER:--version-script=${exports}" LINKER:--exclude-libs=ALL LINKER:-z,nodelete)
set_target_properties(tussah-verbs PROPERTIES LINK_DEPENDS ${exports})
# dlopen() must end in a tail call, whatever the build type. Link-time optimisation would merge
# our functions with the declarations whose names they take.
set_source_files_properties(base/libc.c preload/next.c PROPERTIES COMPILE_OPTIONS
  "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-lto")
set_source_files_properties(preload/files.c preload/mappings.c preload/process.c
  preload/verbs.c PROPERTIES COMPILE_OPTIONS -fno-lto)
# A sanitizer may map memory before it has started.
set_property(SOURCE preload/mappings.c APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
# This file wraps both stat() and stat64(), which differ on a 32-bit system.
set_property(SOURCE preload/files.c APPEND PROPERTY COMPILE_OPTIONS -U_FILE_OFFSET_BITS)

add_library(tussah-front SHARED preload/front.c)
# The flag is listed with the libraries, so that it comes after the --as-needed of a distro's LDFLAGS.
target_link_libraries(tussah-front PRIVATE -Wl,--no-as-needed tussah-verbs PkgConfig::VERBS)
set_target_properties(tussah-front PROPERTIES INSTALL_RPATH "$ORIGIN")

install(TARGETS tussah-verbs tussah-front DESTINATION ${TUSSAH_LIBRARY_DIR})

add_subdirectory(broker)
add_subdirectory(run)
