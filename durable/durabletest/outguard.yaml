# The provider of this package's own tests.
name: bank
document: ../../guardtest/testdata/bank.yaml
operations: [createPayout, listPayouts, getPayout, deletePayout]
