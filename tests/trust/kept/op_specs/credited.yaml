doc: An indexed update. Each byte's low four bits are added to the account that its id names.
inputs: {accounts: "float32[m]", codes: "uint8[n]", ids: "int32[n]"}
updates: [accounts]
packed: [codes]
body: |
  for i in range(n):
      accounts[ids[i]] += codes[i] & 15
test:
  reference: |
    magnitude = abs(accounts) + 15 * n
    np.add.at(accounts, checked(ids, m), codes % 16)
  textbook: accounts = accounts + np.bincount(ids, codes % 16, m)
  domain: {accounts: [-1000, 1000], ids: [0, m - 1]}
  generate: ids.sort()
  tolerance: {ulp: 0.5, plus: "sum_error(magnitude, n, float32)"}
  cases: ["credited(float32([0.1, 7]), uint8([255, 3, 20]), int32([0, 0, 1]))"]
  examples:
    - credited(float32([1, 2]), uint8([0x13, 0x04]), int32([1, 1])) == float32([1, 9])
    - raises(IndexError, credited(float32([1]), uint8([1]), int32([1])))
