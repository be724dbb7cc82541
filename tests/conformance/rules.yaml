# What both servers must make of a custom resource's values. A row is [schema, CEL rule, values that are
# accepted, values that are refused]. A row with nothing refused may be one that the fake cannot evaluate.
shared:
  - &text {type: string, maxLength: 64}
  - &whole {type: integer}
  - &number {type: number}
  - &either {x-kubernetes-int-or-string: true, maxLength: 64}
  - &span {type: string, format: duration}
  - &time {type: string, format: date-time}
  - &wholes {type: array, maxItems: 8, items: *whole}
  - &texts {type: array, maxItems: 8, items: *text}
  - &set {type: array, maxItems: 8, items: *text, x-kubernetes-list-type: set}
  - &counts {type: object, maxProperties: 8, additionalProperties: *whole}
  - &pair {type: object, properties: {a: *whole, b: *whole}}
  - &pairs {type: array, maxItems: 8, items: *pair}
  - &keyed
    type: array
    maxItems: 8
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [a]
    items: {type: object, required: [a], properties: {a: *whole, b: *whole}}
  - &nested {type: object, properties: {inner: *pair, tags: *set, namespace: *text, x-y: *whole}}
  - &nullable {type: object, properties: {a: {type: integer, nullable: true}}}

created:
  # Strings
  - [*text, "size(self) <= 4 && self.size() > 1", [café, 日本語], [cafés, é]]
  - [*text, "self.charAt(1) == 'é' && self.indexOf('z') == 2 && self.substring(2) == 'z'", [ñéz], [ñez, ""]]
  - [*text, "self.substring(3) != 'x'", [abc], [ab]]
  - [*text, "self.split('').size() == 2", [ab], []]
  - [*text, "self.split(',', 2)[1] == 'b,c'", ["a,b,c"], ["a,b", a]]
  - [*text, "self.replace('a', 'b', -1) == 'bb'", [aa], [ac]]
  - [*text, "self.trim().lowerAscii() == 'Éa'", [" ÉA "], [éa]]
  - [*text, "'%s-%d'.format([self, 2]) == 'a-2'", [a], [b]]
  - [*text, "self == 'a\\\"b' || self == \"c\\'d\"", ['a"b', "c'd"], ['a\"b']]
  - [*text, "self == '''it's''' || self == r\"\"\"\\d\"x\"\"\" // it's fine", ["it's", '\d"x'], [its]]
  - [*text, "self == r'a\\' || bytes(self) == b'\\t\\''", ['a\', "\t'"], [a]]
  - [{type: string, format: byte, maxLength: 64}, "size(self) == 2", [w6k=], [YQ==]]
  # Regular expressions
  - [*text, "!self.matches(r'\\d|\\s') && self.matches(r'^\\W')", ["٣", "é\u00a0"], [é3, a]]
  - [*text, "self.matches(r'^<\\w+\\>$') || self.matches(r'^[a&&b[]+$')", [<a>, "a&["], [<é>]]
  - [*text, "self.find(r'\\d+') == '7' && self.findAll('[a-z]', -1).size() == 2", ["a٣7b"], [a7]]
  - [{type: string, pattern: '^[^\w]\b.$'}, "true", [éa], [aa]]
  - [{type: string, pattern: '^{\w+}[\w-.]{1,2}$'}, "true", ["{a}-."], ["{a}", a]]
  - [{type: string, pattern: '^[+--~~]\Q.*\E$'}, "true", [",.*", "~.*"], []]
  - [{type: string, pattern: '^[][:digit:]]\p{Lu}\x{e9}$'}, "true", ["]Éé", "1Aé"], [aAé]]
  # Numbers and conversions
  - [*text, "int(self) > 0", ["7", "+7"], [zz, "0", "1.5", ""]]
  - [*text, "double(self) < 1.0", ["0.5", "1e-3"], [half, "2"]]
  - [*text, "bool(self)", ["true", "1"], []]
  - [*whole, "self * self > 0", [3], [4000000000]]
  - [*whole, "12 / self + 12 % self >= 0", [5], [0]]
  - [*whole, "-self < 0.5 && dyn(self) == 2.0 && string(self > 0) == 'true'", [2], [3]]
  - [*whole, "self -1 == 9 - 4 - 2 * 2 && 7 / -self % 2 == -1 && !(self in [1, 3]) && !!!(self < 0) == true", [2], [3]]
  - [*whole, "self < 0 ? false : self < 2 ? self == 1 : self == 5 || self == 6 && false || self == 7 || self == 8", [1, 5, 7, 8], [0, 6, -1]]
  - [*text, "self + '!!' == '\\u00e9\\x41\\101\\U0001F600//\\\\`!!'", ['éAA😀//\`'], [é]]
  - [*text, "self in {\"\": 2, 'r': 3} || ['r'].exists(r, r+'' == self)", [r], [s]]
  - [*number, "self / 2.0 == 1.5 && self in [3.0]", [3], [4]]
  - [*number, "string(self) in ['1e+07', '0.5']", [10000000, 0.5], [0.25]]
  - [*either, "type(self) == string ? self.endsWith('%') : self > 0", [5%, 1], ["5", 0]]
  - [*either, "self > 0", [1], [5%]]
  - [*either, "self.matches('^5')", [5%], [5]]
  - [*either, "self == 1 || self == 'all'", [1, all], [2, "1"]]
  - [*either, "quantity(string(self)).compareTo(quantity('0')) == 1", [1, 1m], [0, x]]
  # Times
  - [*text, "duration(self) >= duration('1m')", [1h, +90s, .5h, 60000000µs, 1m0.0s], [1d, "10", 1ms, 1h1d, 1e3s, 9999999h]]
  - [*text, "duration(self) == duration('4.35s')", [4350ms], [4349ms]]
  - [*span, "self > duration('1h')", [2h, 1d, 1h1d, 3 weeks], [5m]]
  - [*span, "string(self) == '90s' && self.getMinutes() == 1", [1m30s], []]
  - [*time, "self.getHours() == 10", ["2031-03-04T12:00:00+02:00"], ["2031-03-04T10:00:00+02:00"]]
  - [*time, "self.getHours('+02:00') == 12 && string(self).endsWith('Z')", ["2031-03-04T10:00:00Z"], []]
  - [*time, "self - timestamp('2031-03-04T00:00:00Z') < duration('1h')", ["2031-03-04T00:30:00Z"], ["2031-03-05T00:00:00Z"]]
  - [*text, "timestamp(self) + duration('1h') > timestamp('2031-01-01T00:00:00Z')", ["2031-01-01T00:00:00Z"], [soon]]
  # Lists and maps
  - [*wholes, "self[0] > 0", [[1]], [[], [0]]]
  - [*wholes, "self.min() > 0 && self.sum() < 9 && self.isSorted()", [[1, 2]], [[], [2, 1], [4, 5]]]
  - [*wholes, "self.map(x, x > 1, x * 2) == [4] && self.exists_one(x, x == 1)", [[1, 2]], [[1, 1, 2], [1]]]
  - [*wholes, "self.all(i, x, x > i) && self.exists(i, x, x == 5)", [[1, 5]], [[5, 1], [1]]]
  - [*wholes, "self.transformList(i, x, x + i)[1] == 3", [[1, 2]], []]
  - [*texts, "sets.contains(['a', 'b'], self)", [[b, a]], [[c]]]
  - [*texts, "self.join('-') == 'b-a' && self.lastIndexOf('a') == 1 && size(self + ['c']) == 3", [[b, a]], [[a]]]
  - [*pairs, "self.indexOf(self[1]) == 0 && sets.contains(self, self)", [[{a: 1}, {a: 1}]], []]
  - [*pairs, "self.exists(x, x.a == 1)", [[{}, {a: 1}]], [[{}], [{a: 2}]]]
  - [*pairs, "!self.all(x, x.a == 1)", [[{}, {a: 2}]], [[{}, {a: 1}]]]
  - [*set, "self == ['a', 'b']", [[b, a]], [[a], [a, c]]]
  - [*set, "size(self + ['a']) == 2", [[b, a], [b]], []]
  - [*set, "'a' in self && self[0] == 'b' && self.join() == 'ba' && self.all(x, x != '')", [[b, a]], [[a, b]]]
  - [*counts, "self.all(k, self[k] > 0) && 'a' in self && has(self.a) && size(self) < 3", [{a: 1}], [{a: 0}, {b: 1}]]
  - [*counts, "self.existsOne(k, v, k == 'a' && v == 1)", [{a: 1, b: 1}], [{a: 2}]]
  - [*whole, "{1: 'a', 2: 'b'}[self] == 'a'", [1], [2, 3]]
  # Absent fields
  - [*pair, "self.a > 0 || self.b > 0", [{a: 1}, {b: 1}], [{}, {a: 0}]]
  - [*pair, "[1].transformList(i, x, x) == [1] || self.b > 0", [{}], []]
  - [*nested, "size(self.tags) >= 0", [{tags: []}], [{}]]
  - [*nested, "self.__namespace__ == self.namespace && self.x__dash__y == 1", [{namespace: n1, x-y: 1}], [{x-y: 1}]]
  - [*pair, "self.?a.orValue(self.b) == 1", [{a: 1}, {b: 1}], [{}, {a: 2}]]
  - [*pair, "self.?a.or(self.?b).value() == 1", [{a: 1}, {b: 1}], [{}]]
  - [*pair, "self.?a == self.?b && self.?a != optional.of(2)", [{}, {a: 1, b: 1}], [{a: 1}, {a: 2, b: 2}]]
  - [*pair, "[self.?a, self.?b].filter(x, x.hasValue()).size() == 1", [{a: 1}], [{}, {a: 1, b: 1}]]
  - [*pair, "[?self.?a, ?self.?b].size() == 1 && {?'k': self.?a}.size() == 1", [{a: 1}], [{}, {b: 1}]]
  - [*pair, "self.?a.optMap(x, x > 1).orValue(true)", [{}, {a: 2}], [{a: 1}]]
  - [*nested, "has(self.?inner.a)", [{inner: {a: 1}}], [{}, {inner: {}}]]
  - [*wholes, "self[?1].orValue(1) == 1 && self.first().orValue(3) == 3", [[], [3]], [[3, 2], [2]]]
  - [*nullable, "!has(self.a)", [{}, {a: null}], [{a: 1}]]
  - [*nullable, "self.?a.orValue(1) == 1", [{}, {a: null}], [{a: 2}]]
  - [*nullable, "type(self.a) == int", [{a: 1}], [{}, {a: null}]]
  # Kubernetes' libraries
  - [*text, "quantity(self).isGreaterThan(quantity('1Gi'))", [2G, 1.5Gi, "1e60"], [lots, 1G, " 2G", ""]]
  - [*text, "quantity(self) == quantity('1n')", ["0.0000000003"], [2n]]
  - [*text, "isQuantity(self)", [1Ki, ".5", "5.", Gi, "+3e2"], [1KB, 1K, "1 "]]
  - [*text, "quantity(self).add(1).asInteger() == 2001", [2k], [1m]]
  - [*text, "isURL(self)", ["https://a.test/x?y=1#z", /x, "s3://b", "a:b", "http://a.test:99999", "http://"], [a.test, ""]]
  - [*text, "url(self).getScheme() == 'http'", ["http://localhost:80", "HTTP://u:p@a.test"], [/x, a.test]]
  - [*text, "url(self).getPort() == '443' && url(self).getHost() == 'A.test:443'", ["https://A.test:443"], ["https://A.test"]]
  - [*text, "url(self).getEscapedPath() == '' && url(self).getHostname() == '::1'", ["https://[::1]:8"], ["https://[::1]/"]]
  - [*text, "isIP(self)", [127.0.0.1, "::1"], [127.0.0.01, "::ffff:127.0.0.1", "fe80::1%a"]]
  - [*text, "ip(self).family() == 6 && ip.isCanonical(self) && string(ip(self)) == self", ["fd00::a"], ["fd00::A", x]]
  - [*text, "ip(self).isGlobalUnicast()", [10.0.0.1, "fd00::1", 240.0.0.1], [127.0.0.1, 169.254.0.1, 224.0.0.1]]
  - [*text, "isCIDR(self)", [10.0.0.0/8, 10.0.0.1/8], [10.0.0.0, 10.0.0.0/33]]
  - [*text, "cidr(self) == cidr(self).masked()", [10.0.0.0/8], [10.0.0.1/8, x]]
  - [*text, "cidr('10.0.0.0/8').containsIP(self) && cidr('10.0.0.0/8').containsCIDR(self + '/32')", [10.1.2.3], [11.0.0.1]]
  - [*text, "cidr(self).ip() == ip('10.0.0.1') && cidr(self).prefixLength() == 8", [10.0.0.1/8], [10.0.0.1/9]]
  - [*text, "isSemver(self)", [1.2.3, 1.2.3-rc.1+b], [v1.2.3, "1.2"]]
  - [*text, "isSemver(self, true) && semver(self, true).minor() == 2", [v1.2, 01.02.03], ["1.3"]]
  - [*text, "semver(self).compareTo(semver('1.2.3')) == 0 && semver(self) == semver('1.2.3')", [1.2.3+b], [1.2.3-a, x]]
  - [*text, "!format.dns1123Label().validate(self).hasValue()", [a-1, 1a], [A, a.b, a-]]
  - [*text, "!format.dns1123Subdomain().validate(self).hasValue()", [a.b, aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa], [a..b]]
  - [*text, "!format.qualifiedName().validate(self).hasValue()", [a.b/C_d, A], [a/b/c, /a]]
  - [*text, "!format.labelValue().validate(self).hasValue()", ["", A_b.c], [-a]]
  - [*text, "!format.dns1035Label().validate(self).hasValue()", [a1], [1a]]
  - [*text, "!format.named('uri').value().validate(self).hasValue()", [/x, "https://a.test"], []]
  - [*text, "!format.qualifiedName().validate(self).hasValue() && !format.labelValue().validate(self).hasValue()", [a__b, "1.2"], [é]]
  - [*text, "isSemver(self, false) || isSemver(self, true)", [1.0.0-0a.b-c, "1", 18446744073709551615.0.0], [1.0.0-01, a]]
  - [*text, "semver(self).isLessThan(semver('1.0.0-b.10'))", [1.0.0-b.9, 1.0.0-b], [1.0.0]]
  - [*text, "!ip(self).isLinkLocalMulticast() && !ip(self).isLinkLocalUnicast() && !ip(self).isLoopback()", [224.0.1.1, "ff05::1"], ["fe80::1", 224.0.0.1]]
  - [*text, "string(cidr(self)) == self && !cidr(self).containsIP(ip('::1'))", [10.0.0.1/8, "fd00::/8"], ["::/0"]]
  - [*text, "quantity(self).asApproximateFloat() <= 0.3 && quantity(self).sub(quantity('1m')).isLessThan(quantity('1'))", [200m], ["1"]]
  - [*text, "quantity(self).isInteger()", [2Gi, 1.5k], [1m]]
  - [*text, "!quantity(self).isInteger()", [1000m, 1.5Gi, "1e19", 1m], []]
  - [*text, "self.indexOf('') == 0 && self.lastIndexOf('a', 1) == 0 && self.replace('', '-') == '-a-é-'", [aé], [ba]]
  - [*text, "self.findAll('a*').size() == 3 && self.matches('(?i)^B.*$')", [baab], [aab]]
  - [*number, "'%.1f %s %s'.format([self, self, [1, 2]]) == '0.2 0.25 [1, 2]'", [0.25], []]
  - [{type: array, maxItems: 4, items: *span}, "self.sum() < duration('1h') && self.all(x, x != duration('0s'))", [[], [1m, 2m]], [[2h]]]
  - [{type: array, maxItems: 4, items: *number}, "self.sum() + 1.0 == 1.0 || self.max() == 2.0", [[], [2, 0.5]], [[1]]]
  - [{type: array, maxItems: 4, items: *time}, "self.isSorted() && self.indexOf(self[0]) == 0", [["2031-03-04T12:00:00+02:00", "2031-03-04T11:00:00Z"]], []]
  - [{type: string, format: date}, "self.getDayOfWeek() == 2 && self.getDayOfYear() == 62 && int(self) > 0", ["2031-03-04"], ["2031-03-05"]]
  - [{x-kubernetes-int-or-string: true, format: duration, maxLength: 8}, "self == '1h'", [1h], []]
  - [{x-kubernetes-preserve-unknown-fields: true, type: object, properties: {a: *whole}}, "self.a == 1", [{a: 1, z: 2}], [{z: 2}]]
  - [{type: object, maxProperties: 4, additionalProperties: {type: integer, nullable: true}}, "has(self.a) && 'a' in self && size(self) == 1", [{a: null}], [{}]]
  - [{type: array, maxItems: 4, items: {type: integer, nullable: true}}, "self.all(x, type(x) == null_type || x > 0)", [[null, 1]], [[0]]]
  - [*whole, "self == -9223372036854775808 || self == 0x10 || 1 - -self == 0 || !!(uint(self) == 7u)", [16, -1, 7], [8]]
  # Limits without a rule
  - [{type: string, format: ipv4}, "true", [127.0.0.1, 127.0.0.01, "::ffff:127.0.0.1"], ["::1", 127.0.1, "+127.+0.+0.+1"]]
  - [*wholes, "self.sum() != 0", [[1, 2]], [[9223372036854775807, 1]]]
  - [*number, "'%.99999f'.format([self]) != '' || true", [1], []]
  - [{type: string, format: ipv6}, "true", ["::1", "::ffff:127.0.0.1"], [127.0.0.1]]
  - [{type: string, format: cidr}, "true", [10.0.0.1/8, 010.0.0.0/08], [10.0.0.0/33]]
  - [{type: string, format: byte}, "true", [YQ==, YR==], [YQ, "-_-_"]]
  - [*time, "true", ["2031-03-04t10:00:00z", "2031-03-04T10:00:00.1234567891Z", "9999-12-31T23:59:59Z"], ["2031-03-04", "2031-03-04T10:00:00", "2031-03-04T25:00:00Z"]]
  - [{type: string, maxLength: 2}, "true", [éé], [ééé]]
  - [{type: number, enum: [1.0, 2.5]}, "true", [1, 1.0], [2]]
  - [*whole, "true", [2.0], [2.5]]
  - [{type: number, multipleOf: 0.1}, "true", [0.3], [0.35]]

# Here a value is [before, after].
changed:
  - [*set, "self == oldSelf", [[[a, b], [b, a]]], [[[a, b], [a]]]]
  - [*texts, "self == oldSelf", [], [[[a, b], [b, a]]]]
  - [*keyed, "self == oldSelf", [[[{a: 1}, {a: 2}], [{a: 2}, {a: 1}]]], [[[{a: 1}], [{a: 1, b: 1}]]]]
  - [*keyed, "oldSelf.all(x, x in self)", [[[{a: 1}], [{a: 2}, {a: 1}]]], [[[{a: 1}], [{a: 2}]]]]
  - [*nested, "self == oldSelf", [[{tags: [a, b]}, {tags: [b, a]}]], [[{}, {tags: []}]]]
  - [*nested, "self.?inner.a == oldSelf.?inner.a", [[{}, {inner: {}}], [{inner: {a: 1}}, {inner: {a: 1, b: 1}}]], [[{}, {inner: {a: 1}}]]]
  - [*span, "self == oldSelf", [[1h, 60m], [1d, 24h]], [[1h, 2h]]]
  - [*time, "self == oldSelf", [["2031-03-04T12:00:00+02:00", "2031-03-04T10:00:00Z"]], []]
  - [*nullable, "self == oldSelf", [[{a: null}, {a: null}]], [[{a: 1}, {a: null}]]]
  - [{x-kubernetes-preserve-unknown-fields: true, type: object}, "self == oldSelf", [[{z: 1}, {z: 1}]], [[{z: 1}, {z: 2}]]]
  - [{type: object, x-kubernetes-embedded-resource: true, properties: {a: *whole}}, "self == oldSelf",
      [[{apiVersion: v1, kind: A, metadata: {name: a}}, {apiVersion: v1, kind: A, metadata: {name: a}}]],
      [[{apiVersion: v1, kind: A, metadata: {name: a}}, {apiVersion: v1, kind: A, metadata: {name: a, labels: {a: b}}}]]]
