def test_an_upload_is_read_as_its_policy_says(server):
    scores = b"case_id,criterion,score\na,stars,4\nb,stars,5\n"
    policy = b"read: {scales: {stars: [1, 5]}}\nrules: [{id: r, metric: stars, min: 2}]"
    answer = server.upload({"candidate": ("stars.csv", scores), "policy": ("p.yaml", policy)})
    assert answer.json()["metrics"][0]["candidate_mean"] == 4.5
