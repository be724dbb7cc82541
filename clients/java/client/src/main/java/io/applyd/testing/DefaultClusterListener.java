package io.applyd.testing;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/**
 * Gives the real cluster back between test classes, for those that are meant to use it. JUnit finds it by itself.
 * An extension could not do this, since other extensions clean up after its last callback.
 */
public final class DefaultClusterListener implements TestExecutionListener {
  private int runningClasses;

  @Override
  public synchronized void executionStarted(TestIdentifier test) {
    if (isClass(test)) {
      runningClasses++;
    }
  }

  @Override
  public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (isClass(test)) {
      runningClasses--;
      releaseIfIdle();
    }
  }

  @Override
  public synchronized void executionSkipped(TestIdentifier test, String reason) {
    releaseIfIdle();
  }

  private void releaseIfIdle() {
    if (runningClasses == 0) {
      DefaultCluster.release();
    }
  }

  private static boolean isClass(TestIdentifier test) {
    return test.getSource().filter(ClassSource.class::isInstance).isPresent();
  }
}
