dashboard_title: Fleet health
slug: fleet
published: true
position:
  DASHBOARD_VERSION_KEY: v2
  ROOT_ID:
    id: ROOT_ID
    type: ROOT
    children: [GRID_ID]
  GRID_ID:
    id: GRID_ID
    type: GRID
    children: [ROW-1, ROW-2, ROW-3, ROW-4]
    parents: [ROOT_ID]
  ROW-1:
    id: ROW-1
    type: ROW
    children: [CHART-data_up_to, CHART-visit_now, CHART-open_warnings, CHART-stale_data]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-data_up_to:
    id: CHART-data_up_to
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 1, uuid: a2bf36b2-14b7-5a10-b4f8-5ac62698b5be, width: 3, height: 16}
  CHART-visit_now:
    id: CHART-visit_now
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 2, uuid: e9fe4ca3-c985-5ec7-be67-a29fb8fdd68f, width: 3, height: 16}
  CHART-open_warnings:
    id: CHART-open_warnings
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 3, uuid: 73a19bb4-6943-52ee-88f8-1f6216d7f81f, width: 3, height: 16}
  CHART-stale_data:
    id: CHART-stale_data
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-1]
    meta: {chartId: 4, uuid: 8231f916-36d9-584f-8fd2-72521542bf08, width: 3, height: 16}
  ROW-2:
    id: ROW-2
    type: ROW
    children: [CHART-worklist]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-worklist:
    id: CHART-worklist
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-2]
    meta: {chartId: 5, uuid: 5af5a2f9-e34f-5221-bb5b-b02b1345a5a7, width: 12, height: 48}
  ROW-3:
    id: ROW-3
    type: ROW
    children: [CHART-condition_index, CHART-defect_probability]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-condition_index:
    id: CHART-condition_index
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-3]
    meta: {chartId: 6, uuid: 55e82039-a871-5a51-a8ad-d8c9b87c42d0, width: 6, height: 42}
  CHART-defect_probability:
    id: CHART-defect_probability
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-3]
    meta: {chartId: 7, uuid: 3ca3c940-a757-543d-97ed-e8e2b8f2adc9, width: 6, height: 42}
  ROW-4:
    id: ROW-4
    type: ROW
    children: [CHART-hours_remaining, CHART-inspect_first, CHART-alarm_rate]
    parents: [ROOT_ID, GRID_ID]
    meta: {background: BACKGROUND_TRANSPARENT}
  CHART-hours_remaining:
    id: CHART-hours_remaining
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-4]
    meta: {chartId: 8, uuid: bd19dd6e-915c-523e-a037-f3401f527f8f, width: 4, height: 42}
  CHART-inspect_first:
    id: CHART-inspect_first
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-4]
    meta: {chartId: 9, uuid: f9733a75-b385-5a70-af1b-c39bdba6bdcb, width: 4, height: 42}
  CHART-alarm_rate:
    id: CHART-alarm_rate
    type: CHART
    children: []
    parents: [ROOT_ID, GRID_ID, ROW-4]
    meta: {chartId: 10, uuid: e374af0f-5247-5e21-b1ac-acf8ea9ae753, width: 4, height: 42}
metadata:
  filter_bar_orientation: HORIZONTAL
  native_filter_configuration:
  - id: NATIVE_FILTER-asset
    name: Asset
    type: NATIVE_FILTER
    filterType: filter_select
    targets:
    - column: {name: asset_id}
      datasetUuid: 3cc9a74e-44e8-5461-9c52-aa6cbb098f66
    controlValues: {multiSelect: true, searchAllOptions: true}
    defaultDataMask:
      filterState: {}
    cascadeParentIds: []
    scope:
      rootPath: [ROOT_ID]
      excluded: [1, 10]
uuid: 662d67af-5d70-5b2c-9128-40b51adac75b
version: 1.0.0
