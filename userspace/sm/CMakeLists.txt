# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# All but the port and the command line, so that tests can give it a simulated fabric.
add_library(tussah_sm STATIC
  drains.c election.c lids.c log.c offline.c sm.c sm_node.c traps.c unmet_settings.c
  cli/pkey_record.c cli/state.c
  config/config.c config/group_rules.c config/keys.c config/partitions.c
  config/routing_files.c
  config/partition_edit.c config/rule_text.c
  control/channel.c control/commands.c control/drain.c control/partition.c
  health/acknowledged.c health/baseline.c health/counter_window.c health/erring_links.c
  health/findings.c health/fresh_load.c health/health.c
  report/partition_report.c report/json.c report/metrics.c report/route_report.c report/status.c
  takeover.c config/number_set.c config/qos_policy.c sa/qos_levels.c
  sa/groups.c sa/inform.c sa/multipath.c sa/paths.c sa/query.c sa/records.c sa/sa.c sa/services.c
  sweep/changes.c sweep/dry_run.c sweep/link_restart.c sweep/multicast.c sweep/pkeys.c sweep/ports.c
  sweep/qos.c sweep/sweep.c sweep/switches.c)
tussah_unite(tussah_sm)
target_link_libraries(tussah_sm PUBLIC tussah_examine tussah_routing tussah_views Threads::Threads)

add_executable(tussah-sm
  cli/background.c cli/checks.c cli/dry_run.c cli/main.c cli/operate.c cli/options.c cli/process.c
  cli/reports.c cli/route.c cli/status.c)
tussah_unite(tussah-sm)
target_link_libraries(tussah-sm PRIVATE tussah_sm tussah_local_port)

configure_file(tussah-sm.service.in tussah-sm.service @ONLY)
set(unit_subject " on port %i")
set(unit_arguments " --guid %i")
configure_file(tussah-sm.service.in tussah-sm@.service @ONLY)

install(TARGETS tussah-sm DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tussah-sm.service
              ${CMAKE_CURRENT_BINARY_DIR}/tussah-sm@.service DESTINATION ${TUSSAH_UNIT_DIR})
install(FILES 99-tussah-sm.preset DESTINATION ${TUSSAH_PRESET_DIR})
install(FILES tussah-sm.logrotate DESTINATION ${CMAKE_INSTALL_SYSCONFDIR}/logrotate.d
        RENAME tussah-sm)
tussah_man_pages(tussah-sm.8)
tussah_completion(tussah-sm)
