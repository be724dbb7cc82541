/** Runs an operator's tests on applyd's fake Kubernetes API server. FakeCluster needs no JUnit. */
package io.applyd.testing;
