package envspark.session.engine;

import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.isA;
import static org.mockito.Mockito.inOrder;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.launch.application.SparkApplication;
import envspark.launch.driver.DriverClient;
import envspark.launch.protocol.ToDriver;
import envspark.session.execution.CellContext;
import envspark.session.worker.Worker;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.mockito.InOrder;

class SparkCellTest {
  private final DriverClient driver = mock(DriverClient.class);
  private final Worker.Interruption code = mock(Worker.Interruption.class);

  private InOrder cancel() throws Exception {
    SparkApplication application = mock(SparkApplication.class);
    when(application.driver()).thenReturn(driver);
    new SparkCell(1, false, () -> Optional.of(application), text -> text, mock(CellContext.class))
        .cancel(code);
    InOrder order = inOrder(driver, code);
    order.verify(driver).ask(isA(ToDriver.PrepareCancel.class), any());
    return order;
  }

  @Test
  void aProcessIsInterruptedOnceItsCleanUpCannotBeCancelled() throws Exception {
    InOrder order = cancel();
    order.verify(driver).ask(isA(ToDriver.CancelCell.class), any());
    order.verify(code).interrupt();
  }

  @Test
  void codeInTheDriverIsInterruptedBeforeItsCallFails() throws Exception {
    when(code.runsInDriver()).thenReturn(true);
    InOrder order = cancel();
    order.verify(code).interrupt();
    order.verify(driver).ask(isA(ToDriver.CancelCell.class), any());
  }
}
