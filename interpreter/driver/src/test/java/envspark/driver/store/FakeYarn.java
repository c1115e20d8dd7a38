package envspark.driver.store;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.impl.YarnClientImpl;
import org.apache.hadoop.yarn.util.Records;

/** Lists the applications that a test adds. It is never started, so it connects to nothing. */
final class FakeYarn extends YarnClientImpl {
  private final List<ApplicationReport> applications = new ArrayList<>();

  void add(YarnApplicationState state, String tag) {
    ApplicationReport application = Records.newRecord(ApplicationReport.class);
    application.setYarnApplicationState(state);
    application.setApplicationTags(Set.of(tag));
    applications.add(application);
  }

  @Override
  public List<ApplicationReport> getApplications(
      Set<String> types, EnumSet<YarnApplicationState> states, Set<String> tags) {
    return applications.stream()
        .filter(found -> states == null || states.contains(found.getYarnApplicationState()))
        .filter(found -> tags == null || !Collections.disjoint(tags, found.getApplicationTags()))
        .toList();
  }

  @Override
  public List<ApplicationReport> getApplications(EnumSet<YarnApplicationState> states) {
    return getApplications(null, states, null);
  }
}
