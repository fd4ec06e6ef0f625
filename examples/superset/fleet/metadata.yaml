{version: 1.0.0, type: Dashboard, timestamp: '2025-06-30T06:00:00+00:00'}
