package envspark.session.state;

import envspark.launch.workspace.Workspace;

/** A change that has been built and planned, and has not been carried out. */
final class Proposal {
  final DesiredState wanted;
  final Workspace workspace;
  final ChangePlan plan;

  Proposal(DesiredState wanted, Workspace workspace, ChangePlan plan) {
    this.wanted = wanted;
    this.workspace = workspace;
    this.plan = plan;
  }
}
