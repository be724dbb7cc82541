/** Runs an operator's tests on applyd's fake Kubernetes API server. Only the extension needs JUnit. */
package io.applyd.testing;
